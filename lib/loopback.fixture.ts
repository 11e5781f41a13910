import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * A loopback HTTP server that records its requests. `handler` returns a JSON body, or `{status, headers,
 * json}`, or `undefined` if it writes the response itself.
 */
export async function loopbackServer(answer) {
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
    const given = await answer(request, response);
    if (given === undefined) return;
    const { status, headers, json } = typeof given.status === "number" ? given : { status: 200, json: given };
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

/** Serves an `RpcEndpoint` over HTTP. `errorFor` can fail a call, to imitate a provider's limits. */
export const rpcServer = (endpoint, refuse = (_call) => undefined) =>
  loopbackServer(async ({ json }) => {
    const calls = [json].flat();
    const answers = await endpoint(calls).catch(() => undefined);
    if (!answers) return { status: 502 };
    const replies = calls.map((call, index) => {
      const error = refuse(call);
      return { jsonrpc: "2.0", id: call.id, ...(error ? { error } : answers[index]) };
    });
    return Array.isArray(json) ? replies : replies[0];
  });
