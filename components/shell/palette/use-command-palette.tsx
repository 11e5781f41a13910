import { type ComponentType, type ReactNode, useEffect, useState } from "react";

/** Toggles the palette on Ctrl/Cmd-K. Its code is preloaded on mount, so no keystrokes are lost. */
export function useCommandPalette(): { open(): void; palette: ReactNode } {
  const [isOpen, setOpen] = useState(false);
  const [Palette, setPalette] = useState<ComponentType<{ onClose(): void }>>();
  useEffect(() => {
    if (Palette && !isOpen) return;
    import("./command-palette").then(
      ({ CommandPalette: loaded }) => setPalette(() => loaded),
      () => {},
    );
  }, [Palette, isOpen]);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (!(event.ctrlKey || event.metaKey) || event.key?.toLowerCase() !== "k") return;
      event.preventDefault();
      setOpen((open) => !open);
    }
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);
  return {
    open: () => setOpen(true),
    palette: isOpen && Palette && <Palette onClose={() => setOpen(false)} />,
  };
}
