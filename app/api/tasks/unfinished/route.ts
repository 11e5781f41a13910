import { taskFilterSchema } from "@/lib/a2a/model/monitor";
import { requireSights } from "@/lib/server/monitor/sight";
import { readUnfinished } from "@/lib/server/monitor/tasks";
import { parseQuery, route } from "@/lib/server/route";

export const GET = route(async (call) =>
  readUnfinished(call.db, await requireSights(call), parseQuery(taskFilterSchema, call.request)),
);
