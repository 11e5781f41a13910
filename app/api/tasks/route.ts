import { taskFilterSchema } from "@/lib/a2a/model/monitor";
import { requireAccessScopes } from "@/lib/server/monitor/sight";
import { readTaskPage } from "@/lib/server/monitor/tasks";
import { parseQuery, route } from "@/lib/server/route";

export const GET = route(async (call) =>
  readTaskPage(call.db, await requireAccessScopes(call), parseQuery(taskFilterSchema, call.request)),
);
