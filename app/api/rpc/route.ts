import { admitReader } from "@/lib/server/access";
import { HttpError, JsonReply, readJson, route } from "@/lib/server/route";
import { answerRpc, rpcFailure } from "@/lib/server/rpc-gate";

const CODES: Record<number, number> = { 400: -32700, 429: 429 };

export const POST = route(async (call) => {
  try {
    const body = await readJson(call.request);
    await admitReader(call, "rpc", () => (Array.isArray(body) ? body.length : 1) || 1);
    return await answerRpc(call.rpc, body);
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    return new JsonReply(
      rpcFailure(CODES[error.status] ?? -32600, error.message),
      error.status,
      error.headers,
    );
  }
});
