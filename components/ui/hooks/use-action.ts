import { useRef, useState } from "react";

export type AsyncAction<Input> = {
  /** Ignored while an earlier run is pending. */
  run(input: Input): void;
  pending: boolean;
  succeeded: boolean;
  error: unknown;
  reset(): void;
};

type ActionState = { status: "idle" | "pending" | "succeeded" } | { status: "failed"; error: unknown };

/** Tracks the pending state and error of a button's or form's action. Runs never overlap. */
export function useAction<Input = void>(action: (input: Input) => unknown): AsyncAction<Input> {
  const [state, setState] = useState<ActionState>({ status: "idle" });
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
