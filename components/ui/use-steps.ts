import { useEffect, useRef, useState } from "react";
import { type Progress, runSteps, type Step } from "@/lib/client/steps";

export type StepRun = {
  /** Missing until something has been started. */
  progress: Progress | undefined;
  /** What stopped it, for a screen that offers a particular remedy. */
  error: unknown;
  /** `onDone` is dropped if the screen has gone by then, as it does on Lock or a change of account. */
  start(steps: Step[], onDone?: () => void): void;
  retry(): void;
  reset(): void;
};

/** The state behind a `Stepper`. */
export function useSteps(): StepRun {
  const [progress, setProgress] = useState<Progress>();
  const [error, setError] = useState<unknown>();
  const job = useRef<() => void>(undefined);
  const mounted = useRef(false);
  useEffect(() => {
    mounted.current = true;
    return () => {
      mounted.current = false;
    };
  }, []);

  function start(steps: Step[], onDone?: () => void): void {
    job.current = () => {
      setError(undefined);
      runSteps(steps, setProgress).then(() => mounted.current && onDone?.(), setError);
    };
    job.current();
  }

  function reset(): void {
    setProgress(undefined);
    setError(undefined);
  }

  return { progress, error, start, retry: () => job.current?.(), reset };
}
