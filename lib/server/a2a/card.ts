import "server-only";
import { createHash } from "node:crypto";
import { type AgentCardInput, buildAgentCard } from "@/lib/a2a/dialects/card";
import { endpointPath } from "@/lib/a2a/endpoint";
import type { AgentEndpoint } from "../agents/endpoints";
import { needsToken } from "../auth/callers";
import type { RouteCall } from "../http/route";

export async function loadCardInfo(
  { services, client }: RouteCall,
  endpoint: AgentEndpoint,
): Promise<AgentCardInput> {
  const { name, settings } = endpoint;
  return {
    agent: name,
    url: client.origin + endpointPath(name),
    settings,
    needsToken: await needsToken(services, endpoint),
  };
}

export async function serveAgentCard(
  call: RouteCall,
  endpoint: AgentEndpoint,
  version: string | undefined,
): Promise<Response> {
  const body = JSON.stringify(buildAgentCard(version, await loadCardInfo(call, endpoint)));
  const etag = `"${createHash("sha256").update(body).digest("base64url").slice(0, 22)}"`;
  const headers = {
    "content-type": "application/json",
    "cache-control": "max-age=0",
    vary: "a2a-version",
    etag,
  };
  const unchanged = call.request.headers.get("if-none-match") === etag;
  return new Response(unchanged ? null : body, { status: unchanged ? 304 : 200, headers });
}
