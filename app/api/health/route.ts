import { readHead } from "@/lib/network/network";
import { route } from "@/lib/server/route";

const stateOf = (probe: Promise<unknown>): Promise<"ok" | "down"> =>
  probe.then(
    () => "ok",
    () => "down",
  );

export const GET = route(async ({ db, ledger, checkBlobs }) => {
  const [database, chain, blobs] = await Promise.all([
    stateOf(db.selectFrom("session_addresses").select("session").limit(1).execute()),
    stateOf(readHead(ledger)),
    stateOf(checkBlobs()),
  ]);
  const ok = ![database, chain, blobs].includes("down");
  return Response.json({ status: ok ? "ok" : "down", database, chain, blobs }, { status: ok ? 200 : 503 });
});
