import { requireAccessScopes } from "@/lib/server/monitor/sight";
import { readAgentTaskCounts } from "@/lib/server/monitor/tasks";
import { route } from "@/lib/server/route";

export const GET = route(async (call) =>
  readAgentTaskCounts(call.db, await requireAccessScopes(call), call.services.replyWindow),
);
