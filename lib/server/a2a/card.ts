import "server-only";
import { createHash } from "node:crypto";
import { type CardFacts, cardFor } from "@/lib/a2a/dialects/card";
import { endpointPath } from "@/lib/a2a/model/endpoint";
import type { RouteCall } from "../route";
import { needsToken } from "./admission";
import type { Endpoint } from "./endpoints";

export async function cardFacts({ host, caller }: RouteCall, endpoint: Endpoint): Promise<CardFacts> {
  const { name, settings } = endpoint;
  return {
    agent: name,
    url: caller.origin + endpointPath(name),
    settings,
    needsToken: await needsToken(host, endpoint),
  };
}

export async function serveCard(
  call: RouteCall,
  endpoint: Endpoint,
  version: string | undefined,
): Promise<Response> {
  const body = JSON.stringify(cardFor(version, await cardFacts(call, endpoint)));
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
