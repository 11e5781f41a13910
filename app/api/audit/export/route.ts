import { auditFilterSchema } from "@/lib/api/monitor";
import { requireAccessScopes } from "@/lib/server/auth/access-scope";
import { parseQuery, route } from "@/lib/server/http/route";
import { exportAudit } from "@/lib/server/monitor/audit";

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
