import type { ReactNode } from "react";
import { MailProvider } from "@/components/inbox/mail-context";
import { DeskProvider } from "@/components/keys/desk";
import { KeyringRefresh } from "@/components/keys/keyring-refresh";
import { useVault } from "@/components/keys/vault-context";
import { AcceptOwn } from "@/components/runner/accept-own";
import { useConnectedWallet } from "@/components/wallet/use-wallet";
import { ConnectStage } from "@/components/welcome/connect-stage";
import { NameStage } from "@/components/welcome/name-stage";
import { UnlockStage } from "@/components/welcome/unlock-stage";
import { Welcome } from "@/components/welcome/welcome";
import { Shell } from "./shell";

/** Shows Welcome in place of any page until there is an agent to act as, so a link survives a locked visit. */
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
    <DeskProvider wallet={wallet} keyring={keyring}>
      {keyring.identities.length === 0 ? (
        <Welcome stage="Name" wallet={wallet.address}>
          <NameStage />
        </Welcome>
      ) : (
        <MailProvider>
          <KeyringRefresh />
          <AcceptOwn />
          <Shell>{children}</Shell>
        </MailProvider>
      )}
    </DeskProvider>
  );
}
