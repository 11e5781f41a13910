import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, use } from "react";
import { WagmiContext } from "wagmi";
import { reconnect } from "wagmi/actions";
import { NetworkContext } from "@/components/session/state/network-context";
import { createVault } from "@/components/session/state/vault";
import { VaultProvider } from "@/components/session/state/vault-context";
import { createWagmiConfig } from "@/components/session/wallet/wagmi-config";
import { useFirstChoice } from "@/components/welcome/first-choice";
import { connectConsoleNetwork } from "@/lib/api/console-network";
import { type NetworkConfig, toNetworkDescriptor } from "@/lib/network/config";
import { ClientRoutes } from "./client-routes";
import { UnlockGate } from "./unlock-gate";

type ProvidersConfig = { networkConfig: NetworkConfig; walletConnectId?: string };

async function boot({ networkConfig, walletConnectId }: ProvidersConfig) {
  const descriptor = toNetworkDescriptor(networkConfig, window.location.origin);
  const network = connectConsoleNetwork(descriptor);
  const config = await createWagmiConfig(descriptor, network, walletConnectId);
  // The console may be on this machine, and so reachable while the browser thinks that it is offline.
  const queries = new QueryClient({
    defaultOptions: { queries: { networkMode: "always", retry: 1 }, mutations: { networkMode: "always" } },
  });
  const vault = createVault(descriptor, () => queries.clear());
  // Time out, so that an unresponsive wallet extension cannot block the page. A new visitor has just chosen a wallet.
  if (!useFirstChoice.getState().hasChosen)
    await Promise.race([reconnect(config), new Promise((resolve) => setTimeout(resolve, 3000))]);
  return { connection: { descriptor, network }, config, queries, vault };
}

// Boot once per page: React may discard a first render, and wagmi reconnects one config at a time.
let booted: ReturnType<typeof boot> | undefined;

export function AppProviders({ children, ...setup }: ProvidersConfig & { children: ReactNode }) {
  booted ??= boot(setup);
  const { connection, config, queries, vault } = use(booted);
  return (
    <NetworkContext value={connection}>
      <WagmiContext value={config}>
        <QueryClientProvider client={queries}>
          <VaultProvider vault={vault}>
            <UnlockGate>
              <ClientRoutes>{children}</ClientRoutes>
            </UnlockGate>
          </VaultProvider>
        </QueryClientProvider>
      </WagmiContext>
    </NetworkContext>
  );
}
