import { createHash } from "node:crypto";
import { type AgentCardInput, buildAgentCard } from "@/lib/a2a/dialects/card";
import { endpointPath } from "@/lib/a2a/endpoint";
import type { AgentEndpoint } from "../agents/endpoints";
import { readAllTokens } from "../agents/tokens";
import { getAllowedCallers } from "../auth/callers";
import type { RouteContext } from "../context";

export async function loadCardInfo(call: RouteContext, endpoint: AgentEndpoint): Promise<AgentCardInput> {
  const { id, name, team } = endpoint;
  const settings = { ...endpoint.settings, description: endpoint.settings.description || (team?.goal ?? "") };
  const needsToken = getAllowedCallers(call, endpoint, await readAllTokens(call.db, id)) !== "local";
  return {
    agent: name,
    url: call.client.origin + endpointPath(name),
    settings,
    needsToken,
    inputModes: endpoint.inputModes,
  };
}

export async function serveAgentCard(
  call: RouteContext,
  endpoint: AgentEndpoint,
  version?: string,
): Promise<Response> {
  const body = JSON.stringify(buildAgentCard(version, await loadCardInfo(call, endpoint)));
  const etag = `"${createHash("sha256").update(body).digest("base64url").slice(0, 22)}"`;
  const caching = { "cache-control": "max-age=0", vary: "a2a-version", etag };
  const headers = { "content-type": "application/json", ...caching };
  const unchanged = call.request.headers.get("if-none-match") === etag;
  return new Response(unchanged ? null : body, { status: unchanged ? 304 : 200, headers });
}
