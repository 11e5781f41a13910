import { saveEndpoint } from "@/lib/server/a2a/endpoints";
import { operatorNote, requireEndpoint, viewEndpoint } from "@/lib/server/a2a/manage";
import { liveTokens, revokeToken } from "@/lib/server/a2a/tokens";
import { HttpError, route } from "@/lib/server/route";

export const DELETE = route(async (call) => {
  const endpoint = await requireEndpoint(call);
  const token = (await liveTokens(call.db, endpoint.id)).find(({ id }) => id === call.params.id);
  if (!token) throw new HttpError(404, `${endpoint.name} has no such token.`);
  // Local callers are shut out first, so that the endpoint is never open once its last token has gone.
  const closed = await saveEndpoint(call.db, endpoint, { localCallers: null });
  await call.host.log.write(async (batch) => {
    await revokeToken(batch.db, token);
    batch.audit(operatorNote(call, endpoint.id, "revoke a token", { detail: token.label }));
  });
  return viewEndpoint(call, closed);
});
