import { requireAccessScopes } from "@/lib/server/auth/access-scope";
import { route } from "@/lib/server/http/route";
import { readAgentTaskCounts } from "@/lib/server/monitor/task-queries";

export const GET = route(async (call) =>
  readAgentTaskCounts(call.db, await requireAccessScopes(call), call.services.replyWindow),
);
