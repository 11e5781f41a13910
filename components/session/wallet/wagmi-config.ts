import type { Wallet } from "@rainbow-me/rainbowkit";
import { type Config, type CreateConnectorFn, createConfig, createConnector, http, injected } from "wagmi";
import { isLocalNetwork, type NetworkDescriptor, toViemChain } from "@/lib/network/config";
import type { ChainClient } from "@/lib/network/network";
import { createBuiltInWallet } from "./built-in-wallet";

/** Lets RainbowKit list a connector. Its own `connectorsForWallets` would load the whole library. */
function withRainbowKitDetails(
  wallet: Pick<Wallet, "id" | "name">,
  index: number,
  connector: CreateConnectorFn,
): CreateConnectorFn {
  const appearance = {
    iconUrl: "/icon.svg",
    iconBackground: "transparent",
    groupName: "Wallets",
    groupIndex: 1,
  };
  const rkDetails = { ...wallet, ...appearance, index, installed: true, isRainbowKitConnector: true };
  return createConnector((config) => ({ ...connector(config), rkDetails }));
}

// Only the console's chain is configured. With mainnet too, RainbowKit would resolve names on a public RPC.
export async function createWagmiConfig(
  descriptor: NetworkDescriptor,
  chain: ChainClient,
  projectId?: string,
): Promise<Config> {
  const builtIn = createBuiltInWallet(chain);
  return createConfig({
    chains: [toViemChain(descriptor)],
    transports: { [descriptor.chainId]: http() },
    connectors: [
      ...(projectId ? (await import("./wallet-connect")).walletConnectConnectors(projectId) : []),
      // EIP-6963 wallets are listed automatically. This entry is for a mobile wallet's own browser.
      ...("ethereum" in window
        ? [withRainbowKitDetails({ id: "injected", name: "Browser wallet" }, 1, injected())]
        : []),
      ...(isLocalNetwork(descriptor)
        ? [withRainbowKitDetails({ id: builtIn.id, name: builtIn.name }, 2, injected({ target: builtIn }))]
        : []),
    ],
  });
}
