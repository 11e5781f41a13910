import { LRUCache } from "lru-cache";
import { type Ledger, readHead } from "@/lib/network/network";
import { route } from "@/lib/server/route";

const stateOf = (probe: Promise<unknown>): Promise<"ok" | "down"> =>
  probe.then(
    () => "ok",
    () => "down",
  );

/** Anyone may ask, and each probe of the chain may cost the operator. */
const chainStates = new LRUCache<string, Promise<"ok" | "down">, Ledger>({
  max: 1,
  ttl: 1000,
  memoMethod: (_key, _stale, { context }) => stateOf(readHead(context)),
});

export const GET = route(async ({ db, ledger, checkBlobs }) => {
  const [database, chain, blobs] = await Promise.all([
    stateOf(db.selectFrom("session_addresses").select("session").limit(1).execute()),
    chainStates.memo("chain", { context: ledger }),
    stateOf(checkBlobs()),
  ]);
  const ok = ![database, chain, blobs].includes("down");
  return Response.json({ status: ok ? "ok" : "down", database, chain, blobs }, { status: ok ? 200 : 503 });
});
