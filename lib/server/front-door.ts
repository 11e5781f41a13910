import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { endpointPath } from "@/lib/a2a/model/endpoint";
import { CALLER_HEADER, identifyCaller, isLoopback, isWelcomeOrigin, type ProxyTrust } from "./caller";

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

export type FrontDoor = {
  url: string;
  /** Only this machine can connect to it. */
  onLoopback: boolean;
  server: Server;
  /** Until this is called, a request gets a 503. Until `ready` resolves, so does all but a runner's. */
  open(handler: Handler, defaultAgent: string | undefined, ready: () => Promise<void>): Promise<void>;
  close(): Promise<void>;
};

type Options = { host: string; port: number; publicUrl?: string; proxies?: ProxyTrust; dev: boolean };

const ROOT_CARD = /^\/\.well-known\/agent(-card)?\.json(\?|$)/;

const FOR_RUNNERS = /^\/api\/(session|agents)\b/;

const isForDefaultAgent = ({ method, url = "" }: IncomingMessage): boolean =>
  ROOT_CARD.test(url) || ((method === "POST" || method === "OPTIONS") && /^\/(\?|$)/.test(url));

/** The HTTP server in front of Next. It names the caller, and sets the headers that every answer needs. */
export async function listen({ host, port, publicUrl, proxies, dev }: Options): Promise<FrontDoor> {
  const held: Parameters<Handler>[] = [];
  // An open dashboard would answer a 503 by replacing itself with that error, so its navigations wait.
  const starting: Handler = (request, response) =>
    request.headers.rsc ? held.push([request, response]) : refuse(response, 503, "The console is starting.");
  let handle = starting;
  let rootAgent: string | undefined;

  const server = createServer((request, response) => {
    const caller = identifyCaller(request, publicUrl, proxies);
    if (rootAgent && isForDefaultAgent(request)) request.url = endpointPath(rootAgent) + request.url;
    request.headers[CALLER_HEADER] = JSON.stringify(caller);
    response.setHeader("x-content-type-options", "nosniff");
    response.setHeader("referrer-policy", "same-origin");

    if (!request.url?.startsWith("/api/")) {
      // Next takes the nonce for its scripts from the request's copy.
      request.headers["content-security-policy"] = pagePolicy(dev);
      response.setHeader("content-security-policy", request.headers["content-security-policy"]);
      return handle(request, response);
    }
    response.setHeader("content-security-policy", "default-src 'none'; sandbox");
    if (isWelcomeOrigin(request, caller)) allowOrigin(request, response);
    // An A2A endpoint refuses such a page itself, so that its audit log has the attempt.
    else if (!URL.parse(request.url, caller.origin)?.pathname.startsWith("/api/a2a/"))
      return refuse(
        response,
        403,
        "Pages on other sites cannot call this console. Behind a proxy, set HERMES_PUBLIC_URL.",
      );
    return request.method === "OPTIONS" ? response.writeHead(204).end() : handle(request, response);
  });
  // Longer than a client keeps an idle connection, so that neither side closes one that the other is reusing.
  server.keepAliveTimeout = 65_000;

  await once(server.listen(port, host), "listening").catch((cause: NodeJS.ErrnoException) => {
    const why =
      cause.code === "EADDRINUSE" ? `Port ${port} is in use. Choose another with --port.` : undefined;
    throw new Error(why ?? `Cannot listen on ${host}, port ${port}: ${cause.message}`, { cause });
  });
  const shownHost =
    host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${shownHost}:${(server.address() as AddressInfo).port}`,
    onLoopback: isLoopback(host),
    server,
    async open(handler, defaultAgent, ready) {
      rootAgent = defaultAgent;
      handle = (request, response) =>
        (FOR_RUNNERS.test(request.url ?? "") ? handler : starting)(request, response);
      await ready();
      handle = handler;
      for (const [request, response] of held.splice(0)) if (!response.destroyed) handler(request, response);
    },
    async close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

function pagePolicy(dev: boolean): string {
  return [
    "default-src 'self'",
    // React's development build uses eval to rebuild call stacks.
    `script-src 'self' 'nonce-${randomBytes(16).toString("base64")}'${dev ? " 'unsafe-eval'" : ""}`,
    // RainbowKit sets its theme in a style element, and wallets bring their icons as data URLs.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

// Sessions are bearer tokens and not cookies, so another origin gains nothing that it does not bring.
function allowOrigin({ headers }: IncomingMessage, response: ServerResponse): void {
  if (!headers.origin) return;
  response.setHeader("access-control-allow-origin", headers.origin);
  response.setHeader(
    "access-control-allow-headers",
    "authorization, content-type, a2a-version, a2a-extensions",
  );
  response.setHeader("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE");
  response.setHeader("vary", "origin");
}

function refuse(response: ServerResponse, status: number, error: string): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
}
