import type { ComponentProps } from "react";
import { MailProvider } from "@/components/inbox/mail-context";
import { DeskProvider } from "@/components/keys/desk";
import { KeyringRefresh } from "@/components/keys/keyring-refresh";
import { AcceptOwn } from "@/components/runner/accept-own";
import { onDemand } from "@/components/ui/on-demand";
import { Welcome } from "@/components/welcome/welcome";
import { Shell } from "./shell";

const NameStage = onDemand(async () => (await import("@/components/welcome/name-stage")).NameStage);

export default function Unlocked({ wallet, keyring, children }: ComponentProps<typeof DeskProvider>) {
  return (
    <DeskProvider wallet={wallet} keyring={keyring}>
      <KeyringRefresh />
      {keyring.identities.length === 0 ? (
        <Welcome stage="Name" wallet={wallet.address}>
          <NameStage />
        </Welcome>
      ) : (
        <MailProvider>
          <AcceptOwn />
          <Shell>{children}</Shell>
        </MailProvider>
      )}
    </DeskProvider>
  );
}
