import { auditApi } from "@/lib/api/monitor";
import { requireAccessScopes } from "@/lib/server/auth/access-scope";
import { parseQuery, route } from "@/lib/server/http/route";
import { readAuditPage } from "@/lib/server/monitor/audit";

export const GET = route(async (call) =>
  readAuditPage(call.db, await requireAccessScopes(call), parseQuery(auditApi.list.query, call.request)),
);
