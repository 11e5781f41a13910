import { applySkillEdits, endpointEditsSchema } from "@/lib/api/endpoint";
import { describeEndpointChange } from "@/lib/server/agents/describe-changes";
import { saveEndpoint } from "@/lib/server/agents/endpoints";
import {
  assertCanGrantAccess,
  loadEndpointView,
  operatorAuditEntry,
  requireEndpoint,
} from "@/lib/server/auth/operator";
import { HttpError, parseInput, readJsonRequest, route } from "@/lib/server/http/route";

export const GET = route(async (call) => loadEndpointView(call, await requireEndpoint(call)));

export const PATCH = route(async (call) => {
  const { skillEdits, ...changes } = parseInput(endpointEditsSchema, await readJsonRequest(call.request));
  const endpoint = await requireEndpoint(call);
  if (changes.enabled || changes.localCallers) assertCanGrantAccess(call);
  const saved = await call.services.log.write(async (batch) => {
    const saved = await saveEndpoint(batch.db, endpoint, ({ skills }) => {
      const edited = skillEdits && applySkillEdits(changes.skills ?? skills, skillEdits);
      if (edited && "refused" in edited) throw new HttpError(409, edited.refused);
      return { ...changes, ...edited };
    });
    const detail = describeEndpointChange(saved.before, saved.settings);
    if (detail) batch.audit(operatorAuditEntry(call, endpoint, "change the endpoint", { detail }));
    return saved;
  });
  return loadEndpointView(call, saved);
});
