import { enforceReadLimit } from "@/lib/server/auth/network-access";
import { proxyRpc, rpcErrorResponse } from "@/lib/server/chain/rpc-proxy";
import { HttpError, JsonReply, readJsonRequest, route } from "@/lib/server/http/route";

const CODES: Record<number, number> = { 400: -32700, 429: 429 };

export const POST = route(async (call) => {
  try {
    const body = await readJsonRequest(call.request);
    await enforceReadLimit(call, "rpc", () => (Array.isArray(body) ? body.length : 1) || 1);
    return await proxyRpc(call.rpc, body);
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    return new JsonReply(
      rpcErrorResponse(CODES[error.status] ?? -32600, error.message),
      error.status,
      error.headers,
    );
  }
});
