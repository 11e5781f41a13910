import { Button, type ButtonProps, isRepeatClick } from "./button";
import type { AsyncAction } from "./hooks/use-action";

/** Runs its action once per double click, even if the action finishes between the two clicks. */
export function ActionButton({
  action,
  disabled,
  ...button
}: Omit<ButtonProps, "onClick"> & { action: Pick<AsyncAction<void>, "run" | "pending"> }) {
  return (
    <Button
      {...button}
      disabled={disabled || action.pending}
      onClick={(event) => isRepeatClick(event) || action.run()}
    />
  );
}
