import { type EIP1193Provider, type Hex, MethodNotSupportedRpcError, numberToHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import type { Ledger } from "@/lib/network/network";
import { keySigner } from "@/lib/network/signer";
import { builtInKey, ensureBuiltInKey } from "./built-in-key";

export const BUILT_IN_WALLET = "hermes-built-in";

type Request = { method: string; params?: unknown[] };

/** An EIP-1193 provider for the key in this browser. It never prompts, and only this page can use it. */
function builtInProvider(ledger: Ledger): EIP1193Provider {
  async function request({ method, params = [] }: Request): Promise<unknown> {
    if (method === "eth_requestAccounts") ensureBuiltInKey();
    if (method === "eth_chainId") return numberToHex(ledger.facts.chainId);
    const key = builtInKey();
    if (method === "eth_accounts" || method === "eth_requestAccounts") {
      return key ? [privateKeyToAccount(key).address] : [];
    }
    if (key && method === "personal_sign") {
      return privateKeyToAccount(key).signMessage({ message: { raw: params[0] as Hex } });
    }
    if (key && method === "eth_sendTransaction") {
      const {
        to,
        data,
        value = "0x0",
        nonce,
      } = params[0] as { to: Hex; data?: Hex; value?: Hex; nonce?: Hex };
      return keySigner(ledger, key).send({ to, data, value: BigInt(value), nonce: nonce && Number(nonce) });
    }
    if (method.startsWith("wallet_")) throw new MethodNotSupportedRpcError(new Error(method), { method });
    return ledger.client.request({ method, params } as never);
  }
  return { request, on() {}, removeListener() {} } as EIP1193Provider;
}

export const builtInTarget = (ledger: Ledger) => ({
  id: BUILT_IN_WALLET,
  name: "Built-in wallet",
  provider: builtInProvider(ledger),
});
