"use client";

import { type ComponentProps, Suspense, useEffect, useSyncExternalStore } from "react";
import { ChunkLoadNotice, lazyWithRetry } from "@/components/ui/lazy";
import { Splash } from "@/components/ui/logo";
import { ConnectChoices } from "@/components/welcome/connect-choices";
import { useFirstChoice } from "@/components/welcome/first-choice";
import { WelcomeFrame } from "@/components/welcome/welcome-frame";

const AppProviders = lazyWithRetry(
  async () => (await import("./providers")).AppProviders,
  () => (
    <WelcomeFrame stage="Connect">
      <ChunkLoadNotice />
    </WelcomeFrame>
  ),
);

const INPUT_EVENTS = ["pointermove", "pointerdown", "keydown"];

let isFirstVisit: boolean | undefined;

/** A browser that has stored nothing has no wallet to reconnect. */
function readIsFirstVisit(): boolean {
  try {
    isFirstVisit ??= localStorage.length === 0;
  } catch {
    // The browser blocks this site's storage.
    isFirstVisit = true;
  }
  return isFirstVisit;
}

const neverChanges = () => () => {};

type Props = ComponentProps<typeof AppProviders> & { hasBuiltInWallet: boolean };

export function Dashboard({ hasBuiltInWallet, ...app }: Props) {
  // Keys and wallets exist only in the browser, so the server renders nothing but the splash.
  const isNew = useSyncExternalStore(neverChanges, readIsFirstVisit, () => undefined);
  const hasChosen = useFirstChoice((state) => state.hasChosen);
  if (isNew === undefined) return <Splash />;
  const waiting = isNew ? <FirstVisit hasBuiltIn={hasBuiltInWallet} /> : <Splash />;
  if (isNew && !hasChosen) return waiting;
  return (
    <Suspense fallback={waiting}>
      <AppProviders {...app} />
    </Suspense>
  );
}

/** Welcome's first step, without the wallet's or the protocol's code. That loads once the visitor moves. */
function FirstVisit({ hasBuiltIn }: { hasBuiltIn: boolean }) {
  const pending = useFirstChoice((state) => state.choice);
  useEffect(() => {
    const left = new AbortController();
    for (const type of INPUT_EVENTS)
      window.addEventListener(type, AppProviders.preload, { once: true, signal: left.signal });
    return () => left.abort();
  }, []);
  return (
    <WelcomeFrame stage="Connect">
      <ConnectChoices
        hasBuiltIn={hasBuiltIn}
        pending={pending}
        onChoose={(choice) => useFirstChoice.setState({ hasChosen: true, choice })}
      />
    </WelcomeFrame>
  );
}
