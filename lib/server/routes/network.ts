import { getAddress } from "viem";
import { networkApi } from "@/lib/api/network";
import { toNetworkDescriptor } from "@/lib/network/config";
import type { Network } from "@/lib/network/network";
import { enforceReadLimit } from "../auth/network-access";
import { proxyRpc, rpcErrorResponse } from "../chain/rpc-proxy";
import { findAllowlistEntry, notAllowedMessage } from "../config/allowed-names";
import { readJsonRequest } from "../http/request";
import { HttpError, JsonReply } from "../http/responses";
import { allowAnyone, handle } from "./handler";

export const networkDescriptorRoute = handle(networkApi.descriptor, allowAnyone, ({ config, client }) =>
  toNetworkDescriptor(config, client.origin),
);

export const healthRoute = handle(networkApi.health, allowAnyone, async ({ checkHealth }) => {
  const health = await checkHealth();
  return new JsonReply(health, health.status === "ok" ? 200 : 503);
});

const RPC_CODE_BY_STATUS: Record<number, number> = { 400: -32700, 429: 429 };

export const rpcRoute = handle(networkApi.rpc, allowAnyone, async (call) => {
  try {
    const body = await readJsonRequest(call.request);
    await enforceReadLimit(call, "rpc", () => (Array.isArray(body) ? body.length : 1) || 1);
    return new JsonReply(await proxyRpc(call.rpc, body));
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    const { status, message, headers } = error;
    return new JsonReply(rpcErrorResponse(RPC_CODE_BY_STATUS[status] ?? -32600, message), status, headers);
  }
});

export const faucetRoute = handle(networkApi.faucet, requireFaucet, async ({ body }, faucet) => {
  const address = getAddress(body.address.toLowerCase());
  await faucet(address);
  return { address };
});

function requireFaucet({ faucet }: Pick<Network, "faucet">) {
  if (!faucet) throw new HttpError(404, "Only the local network has a faucet.");
  return faucet;
}

export const nameAllowedRoute = handle(networkApi.allowed, allowAnyone, (call) => {
  const { name } = call.params;
  return findAllowlistEntry(call, name)
    ? { allowed: true }
    : { allowed: false, why: notAllowedMessage(name) };
});
