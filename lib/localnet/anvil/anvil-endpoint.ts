import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { HttpRequestError } from "viem";
import type { RpcEndpoint, RpcResponse } from "@/lib/network/rpc/json-rpc";

/** Connects to our own anvil. Every read of the local chain passes here, and `fetch` costs several times more. */
export function createAnvilEndpoint(url: string): RpcEndpoint {
  const options = {
    method: "POST",
    agent: new Agent({ keepAlive: true }),
    headers: { "content-type": "application/json" },
  };
  return async (calls) => {
    const batch = calls.map(({ method, params = [] }, id) => ({ jsonrpc: "2.0", id, method, params }));
    try {
      const sent = request(url, options).end(JSON.stringify(batch));
      // A connection that breaks in the middle of the response fails the read below too.
      sent.on("error", () => {});
      const [response] = (await once(sent, "response")) as [IncomingMessage];
      const chunks: Buffer[] = [];
      await once(
        response.on("data", (chunk) => chunks.push(chunk)),
        "end",
      );
      // anvil answers a batch in order.
      const answers: RpcResponse[] = JSON.parse(Buffer.concat(chunks).toString());
      return answers.map((answer) =>
        "error" in answer ? { error: answer.error } : { result: answer.result },
      );
    } catch (cause) {
      throw new HttpRequestError({ url: "", cause: cause as Error });
    }
  };
}
