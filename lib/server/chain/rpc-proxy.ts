import * as z from "zod";
import type { RpcCall, RpcEndpoint, RpcResponse } from "@/lib/network/rpc/json-rpc";

const MAX_BATCH = 1000;

/** Only reads and already signed transactions. No method here signs, administers or keeps state. */
const ALLOWED_METHODS = new Set([
  "eth_blobBaseFee",
  "eth_blockNumber",
  "eth_call",
  "eth_chainId",
  "eth_estimateGas",
  "eth_feeHistory",
  "eth_gasPrice",
  "eth_getBalance",
  "eth_getBlockByHash",
  "eth_getBlockByNumber",
  "eth_getBlockReceipts",
  "eth_getBlockTransactionCountByHash",
  "eth_getBlockTransactionCountByNumber",
  "eth_getCode",
  "eth_getLogs",
  "eth_getStorageAt",
  "eth_getTransactionByBlockHashAndIndex",
  "eth_getTransactionByBlockNumberAndIndex",
  "eth_getTransactionByHash",
  "eth_getTransactionCount",
  "eth_getTransactionReceipt",
  "eth_maxPriorityFeePerGas",
  "eth_sendRawTransaction",
  "eth_syncing",
  "net_listening",
  "net_version",
  "web3_clientVersion",
]);

const requestSchema = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.string().max(100),
  params: z.array(z.unknown()).nullish(),
});

const failure = (code: number, message: string): RpcResponse => ({ error: { code, message } });

export const rpcErrorResponse = (code: number, message: string): object => ({
  jsonrpc: "2.0",
  id: null,
  ...failure(code, message),
});

/** Forwards a JSON-RPC request or batch. A disallowed call gets its own error, and the rest go through. */
export async function proxyRpc(endpoint: RpcEndpoint, body: unknown): Promise<unknown> {
  const items: unknown[] = Array.isArray(body) ? body : [body];
  if (items.length === 0) return rpcErrorResponse(-32600, "The batch is empty.");
  if (items.length > MAX_BATCH)
    return rpcErrorResponse(-32600, `The batch is over the limit of ${MAX_BATCH} calls.`);

  const requests = items.map((item) => requestSchema.safeParse(item).data);
  const allowed: RpcCall[] = requests.flatMap((call) =>
    call && ALLOWED_METHODS.has(call.method) ? { method: call.method, params: call.params ?? [] } : [],
  );
  const results = (allowed.length > 0 ? await endpoint(allowed) : []).values();
  const answers = requests.map((request) => {
    if (!request) return rpcErrorResponse(-32600, "That is not a JSON-RPC request.");
    const answer = ALLOWED_METHODS.has(request.method)
      ? results.next().value
      : failure(-32601, `The method ${request.method} is not available.`);
    return { jsonrpc: "2.0", id: request.id ?? null, ...answer };
  });
  return Array.isArray(body) ? answers : answers[0];
}
