import { type ReactNode, Suspense } from "react";
import { useVault } from "@/components/session/state/vault-context";
import { useConnectedWallet } from "@/components/session/wallet/use-wallet";
import { lazyWithRetry } from "@/components/ui/lazy";
import { Splash } from "@/components/ui/logo";
import { ConnectStage } from "@/components/welcome/connect-stage";
import { UnlockStage } from "@/components/welcome/unlock-stage";
import { WelcomeLayout } from "@/components/welcome/welcome-layout";

const UnlockedApp = lazyWithRetry(async () => (await import("./unlocked-app")).UnlockedApp);

/** Shows the welcome steps in place of any page until unlocked. The URL is kept, so deep links work. */
export function UnlockGate({ children }: { children: ReactNode }) {
  const wallet = useConnectedWallet();
  const { keyring } = useVault();

  if (!wallet) {
    return (
      <WelcomeLayout stage="Connect">
        <ConnectStage />
      </WelcomeLayout>
    );
  }
  if (keyring?.wallet !== wallet.address) {
    return (
      <WelcomeLayout stage="Unlock" wallet={wallet.address}>
        <UnlockStage key={wallet.address} wallet={wallet} />
      </WelcomeLayout>
    );
  }
  return (
    <Suspense fallback={<Splash />}>
      <UnlockedApp wallet={wallet} keyring={keyring}>
        {children}
      </UnlockedApp>
    </Suspense>
  );
}
