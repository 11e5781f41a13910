import { auditApi } from "@/lib/api/monitor";
import { requireAccessScopes } from "@/lib/server/auth/access-scope";
import { parseQuery, route } from "@/lib/server/http/route";
import { exportAudit } from "@/lib/server/monitor/audit";

export const GET = route(async (call) => {
  const lines = exportAudit(
    call.db,
    await requireAccessScopes(call),
    parseQuery(auditApi.list.query, call.request),
  );
  return new Response(lines, {
    headers: { "content-type": "application/jsonl", "cache-control": "no-store" },
  });
});
