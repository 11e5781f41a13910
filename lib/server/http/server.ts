import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { endpointPath } from "@/lib/a2a/endpoint";
import type { Logger } from "../config/logger";
import {
  CLIENT_INFO_HEADER,
  identifyClient,
  isAllowedOrigin,
  isLoopback,
  type ProxyTrust,
} from "./client-info";
import { createPageCsp } from "./content-security-policy";
import { BODY_IDLE_TIMEOUT_MS, BODY_TOTAL_TIMEOUT_MS } from "./request";

export type HttpHandler = (request: IncomingMessage, response: ServerResponse) => unknown;

export type HttpServer = {
  url: string;
  /** The server listens on a loopback address, so only this machine can connect. */
  onLoopback: boolean;
  server: Server;
  /** Requests get a 503 until this is called. Then only runners are served until `ready` resolves. */
  open(handler: HttpHandler, networkOptions: NetworkOptions, ready: () => Promise<void>): Promise<void>;
  /** Calls back once that request's response has been sent, or its connection is lost. */
  whenClosed(requestId: number | undefined, callback: () => void): void;
  /** Refuses new requests, gives open ones `SHUTDOWN_GRACE_MS` to finish, then closes all connections. */
  close(): Promise<void>;
};

/** The options that are known only after the network has been opened. */
type NetworkOptions = { defaultAgent?: string; trustsLoopback: boolean };

type ListenOptions = {
  host: string;
  port: number;
  publicUrl?: string;
  proxies?: ProxyTrust;
  dev: boolean;
  walletConnect: boolean;
  logger: Logger;
  unreadMs?: number;
};

const SHUTDOWN_GRACE_MS = 3000;

/** A response is dropped if the client reads nothing for this long. Node may take twice as long. */
const UNREAD_TIMEOUT_MS = 15_000;

const CROSS_SITE_MESSAGE =
  "Pages on other sites cannot call this console. Behind a proxy, set HERMES_PUBLIC_URL.";
const CORS_HEADERS = "authorization, content-type, a2a-version, a2a-extensions";
const ROOT_CARD_PATH = /^\/\.well-known\/agent(-card)?\.json(\?|$)/;

const RUNNER_PATHS = /^\/api\/(session|agents|events)\b/;

const isForDefaultAgent = ({ method, url = "" }: IncomingMessage): boolean =>
  ROOT_CARD_PATH.test(url) || ((method === "POST" || method === "OPTIONS") && /^\/(\?|$)/.test(url));

/** Starts the HTTP server in front of Next. It identifies each client and sets the security headers. */
export async function startHttpServer(options: ListenOptions): Promise<HttpServer> {
  const { host, port, publicUrl, proxies, logger, unreadMs = UNREAD_TIMEOUT_MS } = options;
  const queued: Parameters<HttpHandler>[] = [];
  // On a 503 an open dashboard replaces itself with the error, so its navigations are queued instead.
  const starting: HttpHandler = (request, response) =>
    request.headers.rsc
      ? queued.push([request, response])
      : sendError(response, 503, "The console is starting.");
  let handle = starting;
  let networkOptions: NetworkOptions = { trustsLoopback: false };
  const inFlight = new Map<number, ServerResponse>();
  let requests = 0;

  const server = createServer((request, response) => {
    const client = identifyClient(request, publicUrl, proxies);
    // On this machine, compressing the scripts takes longer than sending them whole.
    if (client.local && request.url?.startsWith("/_next/")) delete request.headers["accept-encoding"];
    client.local &&= networkOptions.trustsLoopback;
    const { defaultAgent } = networkOptions;
    if (defaultAgent && isForDefaultAgent(request)) request.url = endpointPath(defaultAgent) + request.url;
    const [{ method, url }, startedAt] = [request, performance.now()];
    const requestId = ++requests;
    inFlight.set(requestId, response);
    // A response that is still waiting for its task has no unsent data, so it stays open.
    response.setTimeout(unreadMs, () => response.writableLength > 0 && response.destroy());
    response.once("close", () => {
      inFlight.delete(requestId);
      if (!request.complete) closeUnlessDrained(request);
      const [path, ms] = [url?.split("?")[0], Math.round(performance.now() - startedAt)];
      logger.debug({ method, path, status: response.statusCode, ms, address: client.address }, "Request");
    });
    request.headers[CLIENT_INFO_HEADER] = JSON.stringify({ requestId, ...client });
    response.setHeader("x-content-type-options", "nosniff");
    response.setHeader("referrer-policy", "same-origin");

    if (!request.url?.startsWith("/api/")) {
      // Next reads the nonce for its scripts from this request header.
      request.headers["content-security-policy"] = createPageCsp(options);
      response.setHeader("content-security-policy", request.headers["content-security-policy"]);
      return handle(request, response);
    }
    response.setHeader("content-security-policy", "default-src 'none'; sandbox");
    if (isAllowedOrigin(request, client)) setCorsHeaders(request, response);
    // An A2A endpoint rejects cross-site requests itself, so that its audit log records the attempt.
    else if (!URL.parse(request.url, client.origin)?.pathname.startsWith("/api/a2a/"))
      return sendError(response, 403, CROSS_SITE_MESSAGE);
    return request.method === "OPTIONS" ? response.writeHead(204).end() : handle(request, response);
  });
  // This exceeds clients' idle time-outs, so the server never closes a connection that is being reused.
  server.keepAliveTimeout = 65_000;
  // This limits bodies that no handler reads. `readBody` sends its own 408 before this time-out.
  server.requestTimeout = BODY_TOTAL_TIMEOUT_MS + 2 * BODY_IDLE_TIMEOUT_MS;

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
    whenClosed(requestId = 0, callback) {
      if (!inFlight.get(requestId)?.once("close", callback)) callback();
    },
    async open(handler, finalOptions, ready) {
      networkOptions = finalOptions;
      handle = (request, response) =>
        (RUNNER_PATHS.test(request.url ?? "") ? handler : starting)(request, response);
      await ready();
      handle = handler;
      for (const [request, response] of queued.splice(0)) if (!response.destroyed) handler(request, response);
    },
    async close() {
      server.close();
      handle = (_, response) =>
        sendError(response.setHeader("connection", "close"), 503, "The console is stopping.");
      for (let waited = 0; inFlight.size > queued.length && waited < SHUTDOWN_GRACE_MS; waited += 20)
        await sleep(20);
      server.closeAllConnections();
    },
  };
}

/** A rejected body is drained so that the client sees the response, but only for a limited time. */
function closeUnlessDrained(request: IncomingMessage): void {
  const { socket } = request;
  setTimeout(() => request.complete || socket.destroy(), BODY_IDLE_TIMEOUT_MS).unref();
}

// Sessions use bearer tokens, not cookies, so CORS gives another origin no credentials that it lacks.
function setCorsHeaders({ headers }: IncomingMessage, response: ServerResponse): void {
  if (!headers.origin) return;
  response.setHeader("access-control-allow-origin", headers.origin);
  response.setHeader("access-control-allow-headers", CORS_HEADERS);
  response.setHeader("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE");
  response.setHeader("vary", "origin");
}

function sendError(response: ServerResponse, status: number, error: string): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
}
