import { lazy, type ReactNode, Suspense } from "react";
import { useVault } from "@/components/keys/vault-context";
import { useConnectedWallet } from "@/components/wallet/use-wallet";
import { ConnectStage } from "@/components/welcome/connect-stage";
import { UnlockStage } from "@/components/welcome/unlock-stage";
import { Welcome } from "@/components/welcome/welcome";
import { Splash } from "./splash";

const Unlocked = lazy(() => import("./unlocked"));

/** Shows the welcome steps in place of any page until unlocked. The URL is kept, so deep links work. */
export function Gate({ children }: { children: ReactNode }) {
  const wallet = useConnectedWallet();
  const { keyring } = useVault();

  if (!wallet) {
    return (
      <Welcome stage="Connect">
        <ConnectStage />
      </Welcome>
    );
  }
  if (keyring?.wallet !== wallet.address) {
    return (
      <Welcome stage="Unlock" wallet={wallet.address}>
        <UnlockStage key={wallet.address} wallet={wallet} />
      </Welcome>
    );
  }
  return (
    <Suspense fallback={<Splash />}>
      <Unlocked wallet={wallet} keyring={keyring}>
        {children}
      </Unlocked>
    </Suspense>
  );
}
