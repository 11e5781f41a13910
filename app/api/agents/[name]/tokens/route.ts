import { newTokenSchema } from "@/lib/a2a/endpoint";
import { describeEndpointChange, describeToken } from "@/lib/server/agents/describe-changes";
import { saveEndpoint } from "@/lib/server/agents/endpoints";
import { createToken, MAX_TOKENS, readActiveTokens } from "@/lib/server/agents/tokens";
import {
  assertCanGrantAccess,
  loadEndpointView,
  operatorAuditEntry,
  requireEndpoint,
} from "@/lib/server/auth/operator";
import { HttpError, parseInput, readJsonRequest, route } from "@/lib/server/http/route";

export const POST = route(async (call) => {
  const { db, services } = call;
  const endpoint = await requireEndpoint(call);
  assertCanGrantAccess(call);
  const input = parseInput(newTokenSchema, await readJsonRequest(call.request));
  if ((await readActiveTokens(db, endpoint.id)).length >= MAX_TOKENS)
    throw new HttpError(409, `${endpoint.name} is at its limit of ${MAX_TOKENS} tokens. Revoke one first.`);
  const { token, opened } = await services.log.write(async (batch) => {
    const token = await createToken(batch.db, endpoint.id, input);
    const opened = await saveEndpoint(batch.db, endpoint, { enabled: true });
    const detail = `${describeToken(token)} ${describeEndpointChange(opened.before, opened.settings)}`.trim();
    batch.audit(operatorAuditEntry(call, endpoint, "create a token", { detail }));
    return { token, opened };
  });
  return { ...token, url: (await loadEndpointView(call, opened)).url };
});
