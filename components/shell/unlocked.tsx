import type { ComponentProps } from "react";
import { MailProvider } from "@/components/inbox/mail-context";
import { SessionProvider } from "@/components/keys/desk";
import { KeyringRefresh } from "@/components/keys/keyring-refresh";
import { AutoAcceptOwnNames } from "@/components/runner/accept-own";
import { lazyWithSkeleton } from "@/components/ui/on-demand";
import { WelcomeLayout } from "@/components/welcome/welcome";
import { AppShell } from "./shell";

const NameStage = lazyWithSkeleton(async () => (await import("@/components/welcome/name-stage")).NameStage);

export default function UnlockedApp({ wallet, keyring, children }: ComponentProps<typeof SessionProvider>) {
  return (
    <SessionProvider wallet={wallet} keyring={keyring}>
      <KeyringRefresh />
      {keyring.identities.length === 0 ? (
        <WelcomeLayout stage="Name" wallet={wallet.address}>
          <NameStage />
        </WelcomeLayout>
      ) : (
        <MailProvider>
          <AutoAcceptOwnNames />
          <AppShell>{children}</AppShell>
        </MailProvider>
      )}
    </SessionProvider>
  );
}
