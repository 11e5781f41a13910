import { type Address, createClient, custom, type EIP1193Provider } from "viem";
import type { Config } from "wagmi";
import { getAccount, watchAccount } from "wagmi/actions";
import type { ChainClient } from "@/lib/network/network";
import { createWalletSigner, type Signer } from "@/lib/network/rpc/signer";
import { BUILT_IN_WALLET_ID } from "./built-in-wallet";

/** Signs as `address` only. A request fails if the wallet switches account before it answers. */
export function createWagmiSigner(config: Config, chain: ChainClient, address: Address): Signer {
  const { connector } = getAccount(config);

  async function request(call: Parameters<EIP1193Provider["request"]>[0]): Promise<unknown> {
    let changed = getAccount(config).address !== address;
    const unwatch = watchAccount(config, {
      onChange(account) {
        changed ||= account.address !== address;
      },
    });
    try {
      const provider = (await connector?.getProvider()) as EIP1193Provider;
      const result = changed ? undefined : await provider.request(call as never);
      if (changed) throw new Error("The wallet's account changed.");
      return result;
    } finally {
      unwatch();
    }
  }

  // No retries, because each would open another wallet prompt.
  const wallet = createClient({ account: address, transport: custom({ request }, { retryCount: 0 }) });
  return { ...createWalletSigner(chain, wallet), prompts: connector?.id !== BUILT_IN_WALLET_ID };
}
