import { taskFilterSchema } from "@/lib/a2a/model/monitor";
import { requireAccessScopes } from "@/lib/server/monitor/sight";
import { readTaskCounts } from "@/lib/server/monitor/tasks";
import { parseQuery, route } from "@/lib/server/route";

export const GET = route(async (call) =>
  readTaskCounts(
    call.db,
    await requireAccessScopes(call),
    parseQuery(taskFilterSchema, call.request),
    call.services.replyWindow,
  ),
);
