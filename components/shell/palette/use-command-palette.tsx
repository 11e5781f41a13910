import { type ReactNode, Suspense, useEffect, useState } from "react";
import { useEventListener } from "@/components/ui/hooks/use-listeners";
import { lazyWithRetry } from "@/components/ui/lazy";

const CommandPalette = lazyWithRetry(
  async () => (await import("./command-palette")).CommandPalette,
  () => null,
);

/** Toggles the palette on Ctrl/Cmd-K. Its code is preloaded on mount, so no keystrokes are lost. */
export function useCommandPalette(): { open(): void; palette: ReactNode } {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => void CommandPalette.preload(), []);
  useEventListener(window, "keydown", (event: KeyboardEvent) => {
    if (!(event.ctrlKey || event.metaKey) || event.key?.toLowerCase() !== "k") return;
    event.preventDefault();
    setOpen((open) => !open);
  });
  return {
    open: () => setOpen(true),
    palette: <Suspense>{isOpen && <CommandPalette onClose={() => setOpen(false)} />}</Suspense>,
  };
}
