import "@rainbow-me/rainbowkit/styles.css";
import { darkTheme, lightTheme, RainbowKitProvider } from "@rainbow-me/rainbowkit";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { WagmiProvider } from "wagmi";
import { VaultProvider } from "@/components/keys/vault-context";
import { wagmiConfig } from "@/components/wallet/wagmi-config";
import { connectNetwork } from "@/lib/network/console-network";
import { type NetworkFacts, servedAt } from "@/lib/network/descriptor";
import { Gate } from "./gate";
import { NetworkContext } from "./network-context";

function inOurTokens(base: typeof lightTheme | typeof darkTheme): ReturnType<typeof lightTheme> {
  const theme = base({ accentColor: "var(--color-accent)", borderRadius: "medium" });
  return {
    ...theme,
    fonts: { body: "inherit" },
    colors: { ...theme.colors, modalBackground: "var(--color-raised)" },
  };
}

const walletTheme = { lightMode: inOurTokens(lightTheme), darkMode: inOurTokens(darkTheme) };

export function Providers({ facts, children }: { facts: NetworkFacts; children: ReactNode }) {
  const [{ connection, config, queries }] = useState(() => {
    const descriptor = servedAt(facts, window.location.origin);
    const network = connectNetwork(descriptor);
    // The console may be on this machine, and so reachable while the browser thinks that it is offline.
    const defaultOptions = {
      queries: { networkMode: "always", retry: 1 },
      mutations: { networkMode: "always" },
    } as const;
    return {
      connection: { descriptor, network },
      config: wagmiConfig(descriptor, network),
      queries: new QueryClient({ defaultOptions }),
    };
  });
  return (
    <NetworkContext value={connection}>
      <WagmiProvider config={config}>
        <QueryClientProvider client={queries}>
          <RainbowKitProvider theme={walletTheme} modalSize="compact" locale="en-US">
            <VaultProvider>
              <Gate>{children}</Gate>
            </VaultProvider>
          </RainbowKitProvider>
        </QueryClientProvider>
      </WagmiProvider>
    </NetworkContext>
  );
}
