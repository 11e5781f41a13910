import clsx from "clsx";
import type { KeyboardEvent, ReactNode } from "react";
import { Button, isRepeatClick } from "./button";
import type { AsyncAction } from "./hooks/use-action";
import { ErrorNotice } from "./notice";

type Props = {
  action: AsyncAction<void>;
  submitLabel: string;
  /** Disables submitting. One of the fields should say what is missing or wrong. */
  incomplete?: boolean;
  /** Controls shown before the submit button, such as Discard. */
  secondary?: ReactNode;
  className?: string;
  children: ReactNode;
};

export const isSubmitShortcut = ({ key, metaKey, ctrlKey }: KeyboardEvent): boolean =>
  key === "Enter" && (metaKey || ctrlKey);

/** Focusing also scrolls the invalid field into view. */
function focusFirstInvalid(form: HTMLFormElement): void {
  requestAnimationFrame(() => form.querySelector<HTMLElement>("[aria-invalid=true]")?.focus());
}

/** Shows the fields, the action's error and the submit button. A double click submits once. */
export function Form({ action, submitLabel, incomplete = false, secondary, className, children }: Props) {
  return (
    <form
      className={clsx("space-y-4", className)}
      onSubmit={(event) => {
        event.preventDefault();
        if (!incomplete) action.run();
        focusFirstInvalid(event.currentTarget);
      }}
    >
      {children}
      <ErrorNotice error={action.error} />
      <div className="flex flex-wrap items-center justify-end gap-2">
        {secondary}
        <Button
          type="submit"
          variant="primary"
          disabled={incomplete || action.pending}
          onClick={(event) => isRepeatClick(event) && event.preventDefault()}
        >
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}
