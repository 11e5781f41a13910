import type { MouseEvent } from "react";

/** For a button that removes its row: the second click of a double click would hit the next row. */
export const ignoreRepeatClicks =
  (action: () => void) =>
  ({ detail }: MouseEvent): void => {
    if (detail <= 1) action();
  };
