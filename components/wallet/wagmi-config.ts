import { connectorsForWallets, type Wallet } from "@rainbow-me/rainbowkit";
import { type Config, createConfig, createConnector, http, injected } from "wagmi";
import { chainOf, type Descriptor, isLocalNetwork } from "@/lib/network/descriptor";
import type { Ledger } from "@/lib/network/network";
import { builtInWallet } from "./built-in-wallet";

/** Wallets that announce themselves (EIP-6963) are listed anyway. This is for a wallet's own phone browser. */
const browserWallet = (): Wallet => ({
  id: "injected",
  name: "Browser wallet",
  iconUrl: "/icon.svg",
  iconBackground: "transparent",
  hidden: () => !("ethereum" in window),
  createConnector: (details) => createConnector((config) => ({ ...injected()(config), ...details })),
});

// Only our chain is configured. With Ethereum's there too, RainbowKit would look names up on a public RPC.
export async function wagmiConfig(descriptor: Descriptor, ledger: Ledger, projectId = ""): Promise<Config> {
  const wallets = [
    browserWallet,
    ...(projectId ? [(await import("./wallet-connect")).walletConnectWallet] : []),
    ...(isLocalNetwork(descriptor) ? [() => builtInWallet(ledger)] : []),
  ];
  return createConfig({
    chains: [chainOf(descriptor)],
    transports: { [descriptor.chainId]: http() },
    connectors: connectorsForWallets([{ groupName: "Wallets", wallets }], {
      appName: "Hermes Console",
      projectId,
      walletConnectParameters: { telemetryEnabled: false },
    }),
  });
}
