import { saveEndpoint } from "@/lib/server/a2a/endpoints";
import { operatorNote, requireEndpoint, viewEndpoint } from "@/lib/server/a2a/manage";
import { liveTokens, revokeToken, tokenInfo } from "@/lib/server/a2a/tokens";
import { describeToken } from "@/lib/server/monitor/changes";
import { HttpError, route } from "@/lib/server/route";

export const DELETE = route(async (call) => {
  const endpoint = await requireEndpoint(call);
  const token = (await liveTokens(call.db, endpoint.id)).find(({ id }) => id === call.params.id);
  if (!token) throw new HttpError(404, `${endpoint.name} has no such token.`);
  const closed = await call.host.log.write(async (batch) => {
    await revokeToken(batch.db, token);
    batch.audit(operatorNote(call, endpoint, "revoke a token", { detail: describeToken(tokenInfo(token)) }));
    // Local access is reset, so that revoking the last token does not open the endpoint to local callers.
    return saveEndpoint(batch.db, endpoint, { localCallers: null });
  });
  return viewEndpoint(call, closed);
});
