import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * A loopback HTTP server that records its requests. `handler` returns a JSON body, or `{status, headers,
 * json}`, or `undefined` if it writes the response itself.
 */
export async function startLoopbackServer(handler) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const request = {
      path: incoming.url,
      headers: incoming.headers,
      json: body && JSON.parse(body),
      at: Date.now(),
    };
    requests.push(request);
    const result = await handler(request, response);
    if (result === undefined) return;
    const { status, headers, json } =
      typeof result.status === "number" ? result : { status: 200, json: result };
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

/** Serves an `RpcEndpoint` over HTTP. `errorFor` can fail a call, to imitate a provider's limits. */
export const startRpcServer = (endpoint, errorFor = (_call) => undefined) =>
  startLoopbackServer(async ({ json }) => {
    const calls = [json].flat();
    const results = await endpoint(calls).catch(() => undefined);
    if (!results) return { status: 502 };
    const replies = calls.map((call, index) => {
      const error = errorFor(call);
      return { jsonrpc: "2.0", id: call.id, ...(error ? { error } : results[index]) };
    });
    return Array.isArray(json) ? replies : replies[0];
  });
