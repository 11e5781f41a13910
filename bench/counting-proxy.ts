import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";

/** A proxy in front of the console, which lists the requests that pass through it. */
export async function startCountingProxy(upstream: string) {
  const proxy = { url: "", paths: [] as string[] };
  const server = createServer((incoming, outgoing) => {
    proxy.paths.push(incoming.url?.split("?")[0] ?? "");
    const { url: path, method, headers } = incoming;
    const onward = request(upstream, { path, method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    outgoing.on("close", () => outgoing.writableFinished || onward.destroy());
    incoming.pipe(onward).on("error", () => outgoing.destroy());
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
