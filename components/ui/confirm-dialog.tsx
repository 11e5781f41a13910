import type { ComponentProps } from "react";
import { ActionButton } from "./action-button";
import { Dialog } from "./dialog";
import { useAction } from "./hooks/use-action";
import { ErrorNotice } from "./notice";

type Props = ComponentProps<typeof Dialog> & { confirmLabel: string; onConfirm(): unknown };

/** Asks before a destructive action, and runs it at most once. If it fails, the error is shown. */
export function ConfirmDialog({ confirmLabel, onConfirm, children, ...dialog }: Props) {
  const confirm = useAction(onConfirm);
  return (
    <Dialog {...dialog}>
      {children}
      <ErrorNotice error={confirm.error} />
      <div className="flex justify-end">
        <ActionButton variant="danger" disabled={confirm.succeeded} action={confirm}>
          {confirmLabel}
        </ActionButton>
      </div>
    </Dialog>
  );
}
