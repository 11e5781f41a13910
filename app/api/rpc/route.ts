import { HttpError, readJson, route } from "@/lib/server/route";
import { answerRpc, rpcFailure } from "@/lib/server/rpc-gate";

export const POST = route(async ({ request, rpc }) => {
  try {
    return await answerRpc(rpc, await readJson(request));
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    return Response.json(rpcFailure(error.status === 400 ? -32700 : -32600, error.message), {
      status: error.status,
    });
  }
});
