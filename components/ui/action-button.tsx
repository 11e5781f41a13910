import { Button, type ButtonProps, ignoreRepeatClicks } from "./button";
import { type AsyncAction, useAction } from "./hooks/use-action";

type Props = Omit<ButtonProps, "onClick"> & { action: Pick<AsyncAction<void>, "run" | "pending"> };

/** Runs its action once per double click, even if the action finishes between the two clicks. */
export function ActionButton({ action: { run, pending }, disabled, ...button }: Props) {
  return <Button {...button} disabled={disabled || pending} onClick={ignoreRepeatClicks(run)} />;
}

/** Disabled until the promise from `onRetry` settles. */
export function RetryButton({ onRetry }: { onRetry(): unknown }) {
  const retry = useAction(() => onRetry());
  return (
    <ActionButton size="small" action={retry}>
      Try again
    </ActionButton>
  );
}
