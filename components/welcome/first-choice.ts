import { create } from "zustand";
import type { ConnectChoice } from "./connect-choices";

/** What a new visitor chose before the wallet's code had loaded. `ConnectStage` takes it and carries it out. */
export const useFirstChoice = create<{ hasChosen: boolean; choice?: ConnectChoice }>(() => ({
  hasChosen: false,
}));

export function takeFirstChoice(): ConnectChoice | undefined {
  const { choice } = useFirstChoice.getState();
  useFirstChoice.setState({ choice: undefined });
  return choice;
}
