import * as z from "zod";
import { idField } from "@/lib/a2a/model/message";
import { operate } from "@/lib/server/monitor/operate";
import { findSeenTask } from "@/lib/server/monitor/sight";
import { parseInput, readJson, route } from "@/lib/server/route";
import { requireSession } from "@/lib/server/sessions";

const schema = z.object({ ids: z.array(idField).max(1000, "over the limit of 1,000 tasks") });

export const POST = route(async (call) => {
  const addresses = await requireSession(call);
  const { ids } = parseInput(schema, await readJson(call.request));
  const found = await Promise.all([...new Set(ids)].map((id) => findSeenTask(call, addresses, id)));
  const outcomes = await Promise.all(
    found.flatMap((seen) => (seen ? operate(call, seen, { action: "cancel" }) : [])),
  );
  return { canceled: outcomes.flatMap((done) => ("id" in done ? done.id : [])) };
});
