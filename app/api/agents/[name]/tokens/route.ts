import { newTokenSchema } from "@/lib/a2a/model/endpoint";
import { saveEndpoint } from "@/lib/server/a2a/endpoints";
import { assertMayGrant, operatorNote, requireEndpoint, viewEndpoint } from "@/lib/server/a2a/manage";
import { createToken, liveTokens, MOST_TOKENS } from "@/lib/server/a2a/tokens";
import { HttpError, parseInput, readJson, route } from "@/lib/server/route";

export const POST = route(async (call) => {
  const { db, host } = call;
  const endpoint = await requireEndpoint(call);
  assertMayGrant(call);
  const wanted = parseInput(newTokenSchema, await readJson(call.request));
  if ((await liveTokens(db, endpoint.id)).length >= MOST_TOKENS)
    throw new HttpError(409, `${endpoint.name} is at its limit of ${MOST_TOKENS} tokens. Revoke one first.`);
  // The token comes first, so that the endpoint is never on without it.
  const token = await createToken(db, endpoint.id, wanted);
  const { url } = await viewEndpoint(call, await saveEndpoint(db, endpoint, { enabled: true }));
  await host.log.audit(
    operatorNote(call, endpoint.id, "create a token", {
      detail: `${token.label}${token.trusted ? " (trusted)" : ""}`,
    }),
  );
  return { ...token, url };
});
