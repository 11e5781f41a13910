import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useMailContext } from "@/components/inbox/mail-context";
import { Button } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import { Stepper } from "@/components/ui/stepper";
import { type StepRun, useSteps } from "@/components/ui/use-steps";
import type { Work } from "@/lib/client/costs";
import type { Step } from "@/lib/client/steps";
import { Cost } from "./cost";
import { ensAppLink } from "./outside-links";

export type Job = Omit<StepRun, "start"> & {
  busy: boolean;
  /** Why the job could not even be planned. */
  refusal: unknown;
  start(plan: () => Step[] | Promise<Step[]>, onDone?: () => void): void;
};

/** A change to the chain: planned, run as steps, and done once the screen shows its result. */
export function useJob(): Job {
  const run = useSteps();
  const queries = useQueryClient();
  const { wake } = useMailContext();
  const planning = useMutation({ mutationFn: async (plan: () => Step[] | Promise<Step[]>) => plan() });

  async function finish(onDone?: () => void): Promise<void> {
    wake();
    await queries.invalidateQueries({ queryKey: ["chain"] });
    run.reset();
    onDone?.();
  }

  return {
    ...run,
    busy: planning.isPending || run.progress !== undefined,
    refusal: planning.error,
    start: (plan, onDone) =>
      planning.mutate(plan, { onSuccess: (steps) => run.start(steps, () => finish(onDone)) }),
    reset() {
      planning.reset();
      run.reset();
    },
  };
}

/** The job's stepper while it runs, and otherwise the controls that start it and what its `work` costs. */
export function JobView({ job, work, children }: { job: Job; work?: Work | false; children?: ReactNode }) {
  if (!job.progress) {
    return (
      <>
        <ErrorNotice error={job.refusal} action={ensAppLink(job.refusal)} />
        {children}
        {work && <Cost work={work} />}
      </>
    );
  }
  const back = (
    <Button size="small" onClick={job.reset}>
      Back
    </Button>
  );
  return <Stepper progress={job.progress} onRetry={job.retry} actions={back} />;
}
