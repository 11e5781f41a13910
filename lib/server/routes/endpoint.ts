import { type EndpointView, endpointPath } from "@/lib/a2a/endpoint";
import { a2aApi, applySkillEdits, endpointApi } from "@/lib/api/endpoint";
import { serveEndpoint } from "../a2a/serve";
import { describeEndpointChange, describeToken } from "../agents/describe-changes";
import { type AgentEndpoint, isRunnerOnline, saveEndpoint, setPaused } from "../agents/endpoints";
import {
  createToken,
  isTokenActive,
  MAX_TOKENS,
  readActiveTokens,
  readAllTokens,
  revokeToken,
  toTokenInfo,
} from "../agents/tokens";
import { authorize } from "../auth/authorize";
import { getAllowedCallers, getSettingsToken } from "../auth/callers";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import type { RouteContext } from "../context";
import { HttpError } from "../http/responses";
import { allowAnyone, handle } from "./handler";

export const a2aGetRoute = handle(a2aApi.get, allowAnyone, serveEndpoint);
export const a2aPostRoute = handle(a2aApi.post, allowAnyone, serveEndpoint);
export const a2aDeleteRoute = handle(a2aApi.delete, allowAnyone, serveEndpoint);

const endpointUrl = ({ client }: RouteContext, name: string): string =>
  `${client.origin}${endpointPath(name)}/`;

async function loadEndpointView(call: RouteContext, endpoint: AgentEndpoint): Promise<EndpointView> {
  const tokens = await readAllTokens(call.db, endpoint.id);
  const active = tokens.filter(isTokenActive).map(toTokenInfo);
  return {
    url: endpointUrl(call, endpoint.name),
    settings: endpoint.settings,
    tokens: active.sort((a, b) => a.createdAt - b.createdAt),
    callers: getAllowedCallers(call, endpoint, tokens),
    hasSettingsToken: getSettingsToken(call, endpoint) !== undefined,
    consoleReplyWindow: call.settings.A2A_REPLY_WINDOW,
    runnerOnline: isRunnerOnline(endpoint),
    paused: endpoint.paused,
  };
}

export const readEndpointRoute = handle(endpointApi.read, requireEndpoint, loadEndpointView);

export const editEndpointRoute = handle(endpointApi.edit, requireEndpoint, async (call, endpoint) => {
  const { skillEdits, ...changes } = call.body;
  // In a chain outage, the last known owner may revoke access but not grant it.
  if (changes.enabled || changes.localCallers) await authorize(call, endpoint.name, { live: true });
  const saved = await call.taskLog.write(async (batch) => {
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

export const pauseRoute = handle(endpointApi.pause, requireEndpoint, async (call, endpoint) => {
  const { paused } = call.body;
  if (paused !== endpoint.paused)
    await call.taskLog.write(async (batch) => {
      await setPaused(batch.db, endpoint, paused);
      batch.audit(operatorAuditEntry(call, endpoint, paused ? "pause the agent" : "resume the agent"));
      batch.topics.add(`runners:${endpoint.id}`).add(`queued:${endpoint.id}`);
    });
  return loadEndpointView(call, { ...endpoint, paused });
});

export const createTokenRoute = handle(endpointApi.createToken, requireEndpoint, async (call, endpoint) => {
  await authorize(call, endpoint.name, { live: true });
  return call.taskLog.write(async (batch) => {
    // This locks the endpoint's row, so that concurrent requests cannot pass the limit together.
    const opened = await saveEndpoint(batch.db, endpoint, { enabled: true });
    if ((await readActiveTokens(batch.db, endpoint.id)).length >= MAX_TOKENS)
      throw new HttpError(409, `${endpoint.name} is at its limit of ${MAX_TOKENS} tokens. Revoke one first.`);
    const token = await createToken(batch.db, endpoint.id, call.body);
    const detail = `${describeToken(token)} ${describeEndpointChange(opened.before, opened.settings)}`.trim();
    batch.audit(operatorAuditEntry(call, endpoint, "create a token", { detail }));
    return { ...token, url: endpointUrl(call, endpoint.name) };
  });
});

export const revokeTokenRoute = handle(endpointApi.revokeToken, requireEndpoint, async (call, endpoint) => {
  const token = (await readActiveTokens(call.db, endpoint.id)).find(({ id }) => id === call.params.id);
  if (!token) throw new HttpError(404, `${endpoint.name} has no such token.`);
  const closed = await call.taskLog.write(async (batch) => {
    await revokeToken(batch.db, token);
    const detail = describeToken(toTokenInfo(token));
    batch.audit(operatorAuditEntry(call, endpoint, "revoke a token", { detail }));
    // Local access is reset, so that revoking the last token does not open the endpoint to local callers.
    return saveEndpoint(batch.db, endpoint, { localCallers: null });
  });
  return loadEndpointView(call, closed);
});
