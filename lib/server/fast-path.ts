import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as NodeStream } from "node:stream/web";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { RouteRequest } from "./http/request";
import type { HttpHandler } from "./http/server";
import * as handlers from "./routes";
import { type RouteHandler, respond } from "./routes/handler";

/** A shorter reply, such as the answer to a poll, is not worth compressing. */
const MIN_COMPRESSED_LENGTH = 4096;

const FAST_ROUTES = Object.values(handlers)
  .filter(({ route }) => route.fastPath)
  .map((handler) => ({ handler, pattern: handler.route.path.split("/") }));

/**
 * Sends the routes that the contract marks `fastPath` straight to their handlers. Next's router, and the
 * `Request` and `Response` that it creates, cost more than all the rest of a task.
 */
export function withFastPath(next: HttpHandler): HttpHandler {
  return (request, response) => {
    // Next has its own rules for percent-encoding, so it handles any URL that contains an escape.
    const [path = ""] = request.url?.includes("%") ? [] : (request.url ?? "").split("?");
    const segments = path.split("/");
    for (const { handler, pattern } of FAST_ROUTES) {
      const params = handler.route.method === request.method && matchPath(pattern, segments);
      if (!params) continue;
      return serve(handler, params, request, response).catch((error: Error) => void response.destroy(error));
    }
    return next(request, response);
  };
}

/** Returns the parameters of a path that matches. A pattern has Next's `[name]` and `[[...rest]]` segments. */
function matchPath(pattern: string[], segments: string[]): object | undefined {
  const params: Record<string, string> = {};
  for (const [index, part] of pattern.entries()) {
    const segment = segments[index];
    if (part.startsWith("[[..."))
      return { [part.slice(5, -2)]: segments.slice(index).filter(Boolean), ...params };
    if (part.startsWith("[") && segment) params[part.slice(1, -1)] = segment;
    else if (part !== segment) return undefined;
  }
  return segments.length === pattern.length ? params : undefined;
}

async function serve(
  { route, run }: RouteHandler,
  params: object,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const disconnect = new AbortController();
  response.once("close", () => response.writableFinished || disconnect.abort());
  const incoming: RouteRequest = {
    method: route.method,
    url: `http://localhost${request.url}`,
    headers: { get: (name) => request.headers[name]?.toString() ?? null },
    // A small body has usually arrived whole, and an iterator over the stream would cost more than parsing it.
    body: {
      values: () =>
        request.complete
          ? [request.read(request.readableLength) ?? new Uint8Array()]
          : request.iterator({ destroyOnReturn: false }),
    },
    signal: disconnect.signal,
  };
  const reply = await respond(run, incoming, params);
  // The rest of a rejected body is drained, so that the client sees the response.
  request.resume();
  if (reply instanceof Response) {
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    // The pipeline rejects if the client disconnects. The handler already knows through its abort signal.
    await pipeline(reply.body ? Readable.fromWeb(reply.body as NodeStream) : [], response).catch(() => {});
  } else {
    let body: string | Buffer = JSON.stringify(reply.value);
    const acceptsGzip = /\bgzip\b/.test(request.headers["accept-encoding"] ?? "");
    if (route.compress && acceptsGzip && body.length >= MIN_COMPRESSED_LENGTH) {
      body = await promisify(gzip)(body);
      response.setHeader("content-encoding", "gzip");
    }
    const headers = { "content-length": Buffer.byteLength(body), ...reply.headers };
    response.writeHead(reply.status, headers).end(body);
  }
}
