import { tasksApi } from "@/lib/api/monitor";
import { requireAccessScopes } from "@/lib/server/auth/access-scope";
import { parseQuery, route } from "@/lib/server/http/route";
import { readUnfinishedTaskIds } from "@/lib/server/monitor/task-queries";

export const GET = route(async (call) =>
  readUnfinishedTaskIds(
    call.db,
    await requireAccessScopes(call),
    parseQuery(tasksApi.list.query, call.request),
  ),
);
