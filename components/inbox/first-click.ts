import type { MouseEvent } from "react";

/** For a button whose row goes away: the second click of a double click would land on the next row's button. */
export const onFirstClick =
  (action: () => void) =>
  ({ detail }: MouseEvent): void => {
    if (detail <= 1) action();
  };
