import { describeToken } from "@/lib/server/agents/describe-changes";
import { saveEndpoint } from "@/lib/server/agents/endpoints";
import { readActiveTokens, revokeToken, toTokenInfo } from "@/lib/server/agents/tokens";
import { loadEndpointView, operatorAuditEntry, requireEndpoint } from "@/lib/server/auth/operator";
import { HttpError, route } from "@/lib/server/http/route";

export const DELETE = route(async (call) => {
  const endpoint = await requireEndpoint(call);
  const token = (await readActiveTokens(call.db, endpoint.id)).find(({ id }) => id === call.params.id);
  if (!token) throw new HttpError(404, `${endpoint.name} has no such token.`);
  const closed = await call.services.log.write(async (batch) => {
    await revokeToken(batch.db, token);
    batch.audit(
      operatorAuditEntry(call, endpoint, "revoke a token", { detail: describeToken(toTokenInfo(token)) }),
    );
    // Local access is reset, so that revoking the last token does not open the endpoint to local callers.
    return saveEndpoint(batch.db, endpoint, { localCallers: null });
  });
  return loadEndpointView(call, closed);
});
