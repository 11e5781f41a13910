import { auditFilterSchema } from "@/lib/a2a/model/monitor";
import { exportAudit } from "@/lib/server/monitor/audit";
import { requireAccessScopes } from "@/lib/server/monitor/sight";
import { parseQuery, route } from "@/lib/server/route";

export const GET = route(async (call) => {
  const lines = exportAudit(
    call.db,
    await requireAccessScopes(call),
    parseQuery(auditFilterSchema, call.request),
  );
  return new Response(lines, {
    headers: { "content-type": "application/jsonl", "cache-control": "no-store" },
  });
});
