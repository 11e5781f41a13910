import { useEffect, useRef, useState } from "react";
import { runSteps, type Step, type StepProgress } from "@/lib/client/steps";

export type StepRun = {
  /** Undefined until `start` is called. */
  progress: StepProgress | undefined;
  /** The error that stopped the run, for screens that offer a specific remedy. */
  error: unknown;
  /** `onDone` is skipped if the component has unmounted, as it does on Lock or an account change. */
  start(steps: Step[], onDone?: () => void): void;
  retry(): void;
  reset(): void;
};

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
export function useSteps(): StepRun {
  const [progress, setProgress] = useState<StepProgress>();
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
