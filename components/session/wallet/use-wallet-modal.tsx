import { type ReactNode, Suspense, useState } from "react";
import { lazyWithRetry } from "@/components/ui/lazy";

const RainbowModal = lazyWithRetry(async () => (await import("./rainbow-modal")).RainbowModal);

/** Loads RainbowKit on first use: it is a sixth of a page's code, and most visits never open it. */
export function useWalletModal(): { open(): void; modal: ReactNode } {
  const [openCount, setOpenCount] = useState(0);
  return {
    open: () => setOpenCount(openCount + 1),
    modal: <Suspense>{openCount > 0 && <RainbowModal openCount={openCount} />}</Suspense>,
  };
}
