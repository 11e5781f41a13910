import { lazy, type ReactNode, Suspense, useState } from "react";

const RainbowModal = lazy(() => import("./rainbow-modal"));

/** Loads RainbowKit on first use: it is a sixth of a page's code, and most visits never open it. */
export function useWalletModal(): { open(): void; modal: ReactNode } {
  const [asked, setAsked] = useState(0);
  return {
    open: () => setAsked(asked + 1),
    modal: <Suspense>{asked > 0 && <RainbowModal asked={asked} />}</Suspense>,
  };
}
