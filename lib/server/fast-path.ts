import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as NodeStream } from "node:stream/web";
import { serveEndpoint } from "./a2a/serve";
import { JSON_HEADERS, type RouteHandler, type RouteRequest, runRoute } from "./http/route";
import type { HttpHandler } from "./http/server";
import { claimRoute, heartbeatRoute, reportRoute } from "./runners/routes";

const FAST_ROUTES: [RegExp, RouteHandler][] = [
  [/^\/api\/a2a\/([^/?]+)\/?([^?]*)/, serveEndpoint],
  [/^\/api\/agents\/([^/?]+)\/work\/claim$/, claimRoute],
  [/^\/api\/agents\/([^/?]+)\/work\/report$/, reportRoute],
  [/^\/api\/agents\/([^/?]+)\/work\/heartbeat$/, heartbeatRoute],
];

/**
 * Sends the POSTs that every task needs straight to their route handlers. Next's router, and the `Request`
 * and `Response` that it creates, cost more than all the rest of a task.
 */
export function withFastPath(next: HttpHandler): HttpHandler {
  return (request, response) => {
    // Next has its own rules for percent-encoding, so it handles any URL that contains an escape.
    const url = request.method === "POST" && !request.url?.includes("%") ? (request.url ?? "") : "";
    for (const [pattern, handler] of FAST_ROUTES) {
      const [, name, path] = pattern.exec(url) ?? [];
      if (!name) continue;
      const params = { name, path: path?.split("/").filter(Boolean) };
      return serve(handler, params, request, response).catch((error: Error) => void response.destroy(error));
    }
    return next(request, response);
  };
}

async function serve(
  handler: RouteHandler,
  params: Record<string, unknown>,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const disconnect = new AbortController();
  response.once("close", () => response.writableFinished || disconnect.abort());
  const incoming: RouteRequest = {
    method: "POST",
    url: `http://localhost${request.url}`,
    headers: { get: (name) => request.headers[name]?.toString() ?? null },
    body: { values: () => request.iterator({ destroyOnReturn: false }) },
    get signal() {
      return disconnect.signal;
    },
  };
  const reply = await runRoute(handler, incoming, params);
  // The rest of a rejected body is drained, so that the client sees the response.
  request.resume();
  if (reply instanceof Response) {
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    // The pipeline rejects if the client disconnects. The handler already knows through its abort signal.
    await pipeline(reply.body ? Readable.fromWeb(reply.body as NodeStream) : [], response).catch(() => {});
  } else {
    const body = JSON.stringify(reply.value);
    response
      .writeHead(reply.status, {
        ...JSON_HEADERS,
        ...reply.headers,
        "content-length": Buffer.byteLength(body),
      })
      .end(body);
  }
}
