import { endpointSettingsSchema } from "@/lib/a2a/model/endpoint";
import { saveEndpoint } from "@/lib/server/a2a/endpoints";
import { assertMayGrant, operatorNote, requireEndpoint, viewEndpoint } from "@/lib/server/a2a/manage";
import { parseInput, readJson, route } from "@/lib/server/route";

const changesSchema = endpointSettingsSchema.partial().strict();

export const GET = route(async (call) => viewEndpoint(call, await requireEndpoint(call)));

export const PATCH = route(async (call) => {
  const changes = parseInput(changesSchema, await readJson(call.request));
  const current = await requireEndpoint(call);
  if (changes.enabled || changes.localCallers) assertMayGrant(call);
  const endpoint = await saveEndpoint(call.db, current, changes);
  const named = Object.entries(changes).map(([key, value]) =>
    typeof value === "boolean" ? `${key}: ${value}` : key,
  );
  await call.host.log.audit(
    operatorNote(call, endpoint.id, "change the endpoint", { detail: named.join(", ") }),
  );
  return viewEndpoint(call, endpoint);
});
