import { useEffect, useRef, useState } from "react";
import { runSteps, type Step, type StepProgress } from "@/lib/client/steps";
import { formatError } from "@/lib/network/errors";

export function useIsMounted(): () => boolean {
  const mounted = useRef(false);
  useEffect(() => {
    mounted.current = true;
    return () => {
      mounted.current = false;
    };
  }, []);
  return () => mounted.current;
}

/** Runs one screen's steps and holds the state for its `Stepper`. A double click starts them once. */
export function useSteps() {
  const [progress, setProgress] = useState<StepProgress>();
  const [error, setError] = useState<unknown>();
  const job = useRef<() => void>(undefined);
  const running = useRef(false);
  const isMounted = useIsMounted();

  /** `onDone` is skipped if the component has unmounted, as it does on Lock or an account change. */
  function start(steps: Step[], onDone?: () => unknown): void {
    if (running.current) return;
    job.current = async () => {
      if (running.current) return;
      running.current = true;
      setError(undefined);
      try {
        await runSteps(steps, setProgress);
        if (isMounted()) await onDone?.();
      } catch (cause) {
        setError(cause);
        // `runSteps` has reported a step's failure already, but not one of `onDone`.
        setProgress((last) =>
          last?.status === "done" ? { ...last, status: "failed", error: formatError(cause) } : last,
        );
      }
      running.current = false;
    };
    job.current();
  }

  function reset(): void {
    setProgress(undefined);
    setError(undefined);
  }

  return { progress, error, start, retry: () => job.current?.(), reset };
}
