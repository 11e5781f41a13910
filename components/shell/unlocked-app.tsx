import type { ComponentProps } from "react";
import { AutoAcceptOwnNames } from "@/components/agents/runner/auto-accept-own-names";
import { LedTeamsSync } from "@/components/session/biomes/led-teams";
import { ConsoleEventsSync } from "@/components/session/events/use-events";
import { KeyringRefresh } from "@/components/session/keys/use-key-refresh";
import { MachinesSync } from "@/components/session/machines/machines-sync";
import { MailProvider } from "@/components/session/mail/mail-context";
import { SessionProvider } from "@/components/session/unlocked-session";
import { AlertsSync } from "@/components/settings/use-alerts";
import { lazyWithSkeleton } from "@/components/ui/lazy";
import { WelcomeLayout } from "@/components/welcome/welcome-layout";
import { AppShell } from "./app-shell";

const NameStage = lazyWithSkeleton(async () => (await import("@/components/welcome/name-stage")).NameStage);

export function UnlockedApp({ wallet, keyring, children }: ComponentProps<typeof SessionProvider>) {
  return (
    <SessionProvider wallet={wallet} keyring={keyring}>
      <KeyringRefresh />
      <ConsoleEventsSync />
      {keyring.identities.length === 0 ? (
        <WelcomeLayout stage="Name" wallet={wallet.address}>
          <NameStage />
        </WelcomeLayout>
      ) : (
        <MailProvider>
          <AutoAcceptOwnNames />
          <AlertsSync />
          <LedTeamsSync />
          <MachinesSync />
          <AppShell>{children}</AppShell>
        </MailProvider>
      )}
    </SessionProvider>
  );
}
