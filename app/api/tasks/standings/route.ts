import { requireSights } from "@/lib/server/monitor/sight";
import { readStandings } from "@/lib/server/monitor/tasks";
import { route } from "@/lib/server/route";

export const GET = route(async (call) =>
  readStandings(call.db, await requireSights(call), call.host.replyWindow),
);
