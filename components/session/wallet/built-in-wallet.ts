import { type EIP1193Provider, type Hex, MethodNotSupportedRpcError, numberToHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import type { ChainClient } from "@/lib/network/network";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { ensureBuiltInKey, getBuiltInKey } from "./built-in-key";

export const BUILT_IN_WALLET_ID = "hermes-built-in";

type TransactionRequest = { to: Hex; data?: Hex; value?: Hex; nonce?: Hex };
type ProviderRequest = { method: string; params?: unknown[] };

/** An EIP-1193 provider for the key in this browser. It never prompts, and only this page can use it. */
function createBuiltInProvider(chain: ChainClient): EIP1193Provider {
  async function request({ method, params = [] }: ProviderRequest): Promise<unknown> {
    if (method === "eth_requestAccounts") ensureBuiltInKey();
    if (method === "eth_chainId") return numberToHex(chain.config.chainId);
    const key = getBuiltInKey();
    if (method === "eth_accounts" || method === "eth_requestAccounts") {
      return key ? [privateKeyToAccount(key).address] : [];
    }
    if (key && method === "personal_sign") {
      return privateKeyToAccount(key).signMessage({ message: { raw: params[0] as Hex } });
    }
    if (key && method === "eth_sendTransaction") {
      const { to, data, value = "0x0", nonce } = params[0] as TransactionRequest;
      const transaction = { to, data, value: BigInt(value), nonce: nonce && Number(nonce) };
      return createKeySigner(chain, key).send(transaction);
    }
    if (method.startsWith("wallet_")) throw new MethodNotSupportedRpcError(new Error(method), { method });
    return chain.client.request({ method, params } as never);
  }
  return { request, on() {}, removeListener() {} } as EIP1193Provider;
}

export const createBuiltInWallet = (chain: ChainClient) => ({
  id: BUILT_IN_WALLET_ID,
  name: "Built-in wallet",
  provider: createBuiltInProvider(chain),
});
