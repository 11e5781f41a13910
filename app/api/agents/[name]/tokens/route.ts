import { newTokenSchema } from "@/lib/a2a/model/endpoint";
import { saveEndpoint } from "@/lib/server/a2a/endpoints";
import { assertMayGrant, operatorNote, requireEndpoint, viewEndpoint } from "@/lib/server/a2a/manage";
import { createToken, liveTokens, MOST_TOKENS } from "@/lib/server/a2a/tokens";
import { describeEndpointChange, describeToken } from "@/lib/server/monitor/changes";
import { HttpError, parseInput, readJson, route } from "@/lib/server/route";

export const POST = route(async (call) => {
  const { db, host } = call;
  const endpoint = await requireEndpoint(call);
  assertMayGrant(call);
  const wanted = parseInput(newTokenSchema, await readJson(call.request));
  if ((await liveTokens(db, endpoint.id)).length >= MOST_TOKENS)
    throw new HttpError(409, `${endpoint.name} is at its limit of ${MOST_TOKENS} tokens. Revoke one first.`);
  const { token, opened } = await host.log.write(async (batch) => {
    const token = await createToken(batch.db, endpoint.id, wanted);
    const opened = await saveEndpoint(batch.db, endpoint, { enabled: true });
    const detail = `${describeToken(token)} ${describeEndpointChange(opened.before, opened.settings)}`.trim();
    batch.audit(operatorNote(call, endpoint, "create a token", { detail }));
    return { token, opened };
  });
  return { ...token, url: (await viewEndpoint(call, opened)).url };
});
