import { applySkillEdits, endpointEditsSchema } from "@/lib/a2a/model/endpoint-edits";
import { saveEndpoint } from "@/lib/server/a2a/endpoints";
import { assertMayGrant, operatorNote, requireEndpoint, viewEndpoint } from "@/lib/server/a2a/manage";
import { describeEndpointChange } from "@/lib/server/monitor/changes";
import { HttpError, parseInput, readJson, route } from "@/lib/server/route";

export const GET = route(async (call) => viewEndpoint(call, await requireEndpoint(call)));

export const PATCH = route(async (call) => {
  const { skillEdits, ...changes } = parseInput(endpointEditsSchema, await readJson(call.request));
  const endpoint = await requireEndpoint(call);
  if (changes.enabled || changes.localCallers) assertMayGrant(call);
  const saved = await call.host.log.write(async (batch) => {
    const saved = await saveEndpoint(batch.db, endpoint, ({ skills }) => {
      const edited = skillEdits && applySkillEdits(changes.skills ?? skills, skillEdits);
      if (edited && "refused" in edited) throw new HttpError(409, edited.refused);
      return { ...changes, ...edited };
    });
    const detail = describeEndpointChange(saved.before, saved.settings);
    if (detail) batch.audit(operatorNote(call, endpoint, "change the endpoint", { detail }));
    return saved;
  });
  return viewEndpoint(call, saved);
});
