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

/** For work that ends after its screen may have gone. */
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

/** The state behind a `Stepper`, for steps that belong to one screen. A double click starts them once. */
export function useSteps(): StepRun {
  const [progress, setProgress] = useState<Progress>();
  const [error, setError] = useState<unknown>();
  const job = useRef<() => void>(undefined);
  const running = useRef(false);
  const isMounted = useIsMounted();

  function start(steps: Step[], onDone?: () => void): void {
    if (running.current) return;
    job.current = async () => {
      if (running.current) return;
      running.current = true;
      setError(undefined);
      await runSteps(steps, setProgress).then(() => isMounted() && onDone?.(), setError);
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
