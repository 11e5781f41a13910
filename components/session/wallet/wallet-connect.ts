import { connectorsForWallets } from "@rainbow-me/rainbowkit";
import { walletConnectWallet } from "@rainbow-me/rainbowkit/wallets";
import type { CreateConnectorFn } from "wagmi";

export const walletConnectConnectors = (projectId: string): CreateConnectorFn[] =>
  connectorsForWallets([{ groupName: "Wallets", wallets: [walletConnectWallet] }], {
    appName: "Hermes Console",
    projectId,
    walletConnectParameters: { telemetryEnabled: false },
  });
