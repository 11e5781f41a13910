// In Node, `#http` is this file. For a console on the same machine, `fetch` costs more than the rest of a request,
// and loading it costs a short command as much as starting Node. Any other console is reached with `fetch`.
import { Agent, type IncomingMessage, request } from "node:http";
import { PassThrough } from "node:stream";
import { custom, type Transport } from "viem";
import * as portable from "./portable";
import { createBatchingRequest } from "./rpc-batching";
import type { HttpRequest, HttpResponse } from "./types";

/** A body up to this size frees its connection even if nobody reads it. */
const BUFFER_BYTES = 1024 * 1024;

/** An idle connection is closed before a console, or a proxy in front of it, would close it. */
const agent = new Agent({ keepAlive: true, timeout: 4000 });

const isLoopback = ({ protocol, hostname }: URL): boolean =>
  protocol === "http:" && ["127.0.0.1", "[::1]", "localhost"].includes(hostname);

export async function sendHttp(url: URL, init: HttpRequest): Promise<HttpResponse> {
  const response = isLoopback(url) ? await sendOnLoopback(url, init) : undefined;
  // `fetch` also follows the redirects of a proxy on this machine.
  const isRedirect = response && response.status >= 300 && response.status < 400;
  return response && !isRedirect ? response : portable.sendHttp(url, init);
}

function sendOnLoopback(url: URL, { body, timeoutMs, ...options }: HttpRequest): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const sent = request(url, { agent, ...options }, (incoming) => resolve(toResponse(url, incoming)));
    const onTimeout = () => sent.destroy(new DOMException("The request timed out.", "TimeoutError"));
    const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, timeoutMs).unref();
    sent.on("error", reject).on("close", () => clearTimeout(timer));
    sent.end(body);
  });
}

function toResponse(url: URL, incoming: IncomingMessage): HttpResponse {
  const status = incoming.statusCode ?? 0;
  // The error is thrown at whoever reads the body, if anybody does.
  const body = new PassThrough({ highWaterMark: BUFFER_BYTES }).on("error", () => {});
  body.on("close", () => incoming.destroy());
  incoming.on("error", (error) => body.destroy(error)).pipe(body);
  async function read(): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of body) chunks.push(chunk);
    return Buffer.concat(chunks);
  }
  return {
    url: url.href,
    status,
    ok: status >= 200 && status < 300,
    get headers() {
      return new Headers(
        Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, `${value}`]),
      );
    },
    json: async () => JSON.parse((await read()).toString()),
    text: async () => (await read()).toString(),
    bytes: async () => new Uint8Array(await read()),
    chunks: () => body,
  };
}

export function createRpcTransport(url: string, { retryCount = 0 } = {}): Transport {
  if (!isLoopback(new URL(url))) return portable.createRpcTransport(url, { retryCount });
  return custom({ request: createBatchingRequest(new URL(url), sendHttp) }, { retryCount });
}
