import { auditFilterSchema } from "@/lib/a2a/model/monitor";
import { readAuditPage } from "@/lib/server/monitor/audit";
import { requireAccessScopes } from "@/lib/server/monitor/sight";
import { parseQuery, route } from "@/lib/server/route";

export const GET = route(async (call) =>
  readAuditPage(call.db, await requireAccessScopes(call), parseQuery(auditFilterSchema, call.request)),
);
