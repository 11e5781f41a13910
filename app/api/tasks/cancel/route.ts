import * as z from "zod";
import { idField } from "@/lib/a2a/task/message";
import { findVisibleTask } from "@/lib/server/auth/access-scope";
import { requireSession } from "@/lib/server/auth/sessions";
import { parseInput, readJsonRequest, route } from "@/lib/server/http/route";
import { performOperatorAction } from "@/lib/server/monitor/operator-actions";

const schema = z.object({ ids: z.array(idField).max(1000, "over the limit of 1,000 tasks") });

export const POST = route(async (call) => {
  const addresses = await requireSession(call);
  const { ids } = parseInput(schema, await readJsonRequest(call.request));
  const found = await Promise.all([...new Set(ids)].map((id) => findVisibleTask(call, addresses, id)));
  const outcomes = await Promise.all(
    found.flatMap((visible) => (visible ? performOperatorAction(call, visible, { action: "cancel" }) : [])),
  );
  return { canceled: outcomes.flatMap((result) => ("id" in result ? result.id : [])) };
});
