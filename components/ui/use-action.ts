import { useRef, useState } from "react";

export type Action<Input> = {
  /** It does nothing while an earlier run is under way. */
  run(input: Input): void;
  pending: boolean;
  succeeded: boolean;
  error: unknown;
  reset(): void;
};

type State = { status: "idle" | "pending" | "succeeded" } | { status: "failed"; error: unknown };

/** What a button or a form does. It runs once, however fast it is clicked, and keeps its error for the screen. */
export function useAction<Input = void>(action: (input: Input) => unknown): Action<Input> {
  const [state, setState] = useState<State>({ status: "idle" });
  // A second click can come before React has disabled the button, so the guard is a ref.
  const running = useRef(false);

  async function run(input: Input): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState({ status: "pending" });
    try {
      await action(input);
      setState({ status: "succeeded" });
    } catch (error) {
      setState({ status: "failed", error });
    }
    running.current = false;
  }

  return {
    run,
    pending: state.status === "pending",
    succeeded: state.status === "succeeded",
    error: state.status === "failed" ? state.error : undefined,
    reset: () => setState({ status: "idle" }),
  };
}
