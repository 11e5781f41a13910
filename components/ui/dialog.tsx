import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button, type ButtonProps, IconButton } from "./button";

const PLACEMENTS = {
  center:
    "top-[10dvh] left-1/2 max-h-[82dvh] w-[calc(100vw-1.5rem)] max-w-md -translate-x-1/2 rounded-xl border",
  wide: "top-[6dvh] left-1/2 max-h-[88dvh] w-[calc(100vw-1.5rem)] max-w-2xl -translate-x-1/2 rounded-xl border",
  right: "inset-y-0 right-0 w-full max-w-md border-l",
};

type Props = {
  title: string;
  description?: string;
  placement?: keyof typeof PLACEMENTS;
  /** Ignores clicks outside. Use it for content that cannot be shown a second time. */
  persistent?: boolean;
  onClose(): void;
  children: ReactNode;
};

type ModalProps = Pick<Props, "onClose" | "persistent" | "children"> & { className: string };

/** A modal is open for as long as it is rendered. */
function Modal({ onClose, persistent, className, children }: ModalProps) {
  // Radix returns focus to its trigger element. These dialogs have none, so we restore it.
  const [opener] = useState(() => document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 bg-scrim motion-safe:animate-appear" />
        <Radix.Content
          aria-describedby={undefined}
          onInteractOutside={(event) => persistent && event.preventDefault()}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          className={clsx(
            "fixed z-40 flex flex-col shadow-float outline-none motion-safe:animate-appear",
            className,
          )}
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

export function Dialog({ title, description, placement = "center", persistent, onClose, children }: Props) {
  return (
    <Modal onClose={onClose} persistent={persistent} className={clsx("bg-raised", PLACEMENTS[placement])}>
      <header className="space-y-1 px-5 pt-5 pr-12 pb-3">
        <Radix.Title className="wrap-anywhere font-semibold text-base">{title}</Radix.Title>
        {description && <p className="text-muted">{description}</p>}
      </header>
      <div className="space-y-4 overflow-y-auto p-5 pt-2">{children}</div>
      <IconButton icon={X} label="Close" onClick={onClose} className="absolute top-4 right-3" />
    </Modal>
  );
}

type DialogButtonProps = ButtonProps & { dialog(onClose: () => void): ReactNode };

/** A button that opens a dialog. The dialog also closes if the button unmounts. */
export function DialogButton({ dialog, ...button }: DialogButtonProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}

export function Drawer({ title, onClose, children }: Pick<Props, "title" | "onClose" | "children">) {
  return (
    <Modal onClose={onClose} className="inset-y-0 left-0 w-72 border-r bg-panel">
      <Radix.Title className="sr-only">{title}</Radix.Title>
      {children}
    </Modal>
  );
}

/** A dialog with no header, padding or close button. */
export function BareDialog({ title, onClose, children }: Pick<Props, "title" | "onClose" | "children">) {
  return (
    <Modal onClose={onClose} className={clsx("max-w-xl! bg-raised", PLACEMENTS.center)}>
      <Radix.Title className="sr-only">{title}</Radix.Title>
      {children}
    </Modal>
  );
}
