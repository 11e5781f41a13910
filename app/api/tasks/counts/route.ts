import { taskFilterSchema } from "@/lib/a2a/model/monitor";
import { requireSights } from "@/lib/server/monitor/sight";
import { readCounts } from "@/lib/server/monitor/tasks";
import { parseQuery, route } from "@/lib/server/route";

export const GET = route(async (call) =>
  readCounts(
    call.db,
    await requireSights(call),
    parseQuery(taskFilterSchema, call.request),
    call.host.replyWindow,
  ),
);
