import { custom, RpcRequestError, type Transport } from "viem";

export type RpcCall = { method: string; params?: unknown };
export type RpcResponse = { result: unknown } | { error: { code: number; message: string; data?: unknown } };

/** Sends a batch of JSON-RPC calls and returns the responses in order. It rejects if the node is down. */
export type RpcEndpoint = (calls: RpcCall[]) => Promise<RpcResponse[]>;

export async function callEndpoint(endpoint: RpcEndpoint, call: RpcCall): Promise<unknown> {
  const [response] = await endpoint([call]);
  if (response && "result" in response) return response.result;
  const error = response?.error ?? { code: -32603, message: "No answer" };
  throw new RpcRequestError({ body: call, url: "", error });
}

export const endpointTransport = (endpoint: RpcEndpoint): Transport =>
  custom({ request: (call: RpcCall) => callEndpoint(endpoint, call) }, { retryCount: 0 });
