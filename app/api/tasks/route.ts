import { tasksApi } from "@/lib/api/monitor";
import { requireAccessScopes } from "@/lib/server/auth/access-scope";
import { parseQuery, route } from "@/lib/server/http/route";
import { readTaskPage } from "@/lib/server/monitor/task-queries";

export const GET = route(async (call) =>
  readTaskPage(call.db, await requireAccessScopes(call), parseQuery(tasksApi.list.query, call.request)),
);
