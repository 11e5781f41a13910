import type { Wallet } from "@rainbow-me/rainbowkit";
import { type Config, type CreateConnectorFn, createConfig, createConnector, http, injected } from "wagmi";
import { chainOf, type Descriptor, isLocalNetwork } from "@/lib/network/descriptor";
import type { Ledger } from "@/lib/network/network";
import { builtInTarget } from "./built-in-wallet";

/** Lets RainbowKit list a connector. Its own `connectorsForWallets` would load the whole library. */
function listed(
  wallet: Pick<Wallet, "id" | "name">,
  index: number,
  connector: CreateConnectorFn,
): CreateConnectorFn {
  const looks = { iconUrl: "/icon.svg", iconBackground: "transparent", groupName: "Wallets", groupIndex: 1 };
  const rkDetails = { ...wallet, ...looks, index, installed: true, isRainbowKitConnector: true };
  return createConnector((config) => ({ ...connector(config), rkDetails }));
}

// Only the console's chain is configured. With mainnet too, RainbowKit would resolve names on a public RPC.
export async function wagmiConfig(
  descriptor: Descriptor,
  ledger: Ledger,
  projectId?: string,
): Promise<Config> {
  const builtIn = builtInTarget(ledger);
  return createConfig({
    chains: [chainOf(descriptor)],
    transports: { [descriptor.chainId]: http() },
    connectors: [
      ...(projectId ? (await import("./wallet-connect")).walletConnectConnectors(projectId) : []),
      // EIP-6963 wallets are listed automatically. This entry is for a mobile wallet's own browser.
      ...("ethereum" in window ? [listed({ id: "injected", name: "Browser wallet" }, 1, injected())] : []),
      ...(isLocalNetwork(descriptor)
        ? [listed({ id: builtIn.id, name: builtIn.name }, 2, injected({ target: builtIn }))]
        : []),
    ],
  });
}
