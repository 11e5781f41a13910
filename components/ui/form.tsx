import clsx from "clsx";
import type { ReactNode } from "react";
import { Button, isRepeatClick } from "./button";
import { ErrorNotice } from "./notice";
import type { Action } from "./use-action";

type Props = {
  action: Action<void>;
  /** The label of the button that submits. */
  submit: string;
  /** Something is missing or wrong, which a field says. */
  incomplete?: boolean;
  /** What stands before the button, such as Discard. */
  secondary?: ReactNode;
  className?: string;
  children: ReactNode;
};

/** A field that a submit has found wrong may be scrolled out of view. */
function focusFirstInvalid(form: HTMLFormElement): void {
  requestAnimationFrame(() => form.querySelector<HTMLElement>("[aria-invalid=true]")?.focus());
}

/** Fields, then any error, then the button. It submits once, by the button or by Enter. */
export function Form({ action, submit, incomplete = false, secondary, className, children }: Props) {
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
          look="primary"
          disabled={incomplete || action.pending}
          onClick={(event) => isRepeatClick(event) && event.preventDefault()}
        >
          {submit}
        </Button>
      </div>
    </form>
  );
}
