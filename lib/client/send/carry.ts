import { explain, mayPass, pauseAskedBy } from "@/lib/network/errors";
import { LONGEST_PAUSE_MS, sleep } from "@/lib/network/pacing";
import { WrongChainError } from "@/lib/network/signer";
import type { Agent } from "../agent";
import { isStopped, type Progress, runSteps, type Step } from "../steps";
import { deliverySteps } from "./delivery";
import type { Delivery, Job, Letter } from "./letter";
import { KeyChangedError } from "./posting";
import { waitForRemovals } from "./removal-hold";

/** How a message is getting on. */
export type Standing = {
  progress: Progress;
  waitsForChain?: boolean;
  /** What is in its way, while it keeps trying by itself. */
  obstacle?: string;
  /** What it has stopped at. */
  error?: unknown;
};

/** How many milliseconds to wait after a failure that may pass, or `undefined` to give up. */
export type RetryPolicy = (failures: number, delivery: Delivery) => number | undefined;

export const WAITING: Progress = { steps: [], at: 0, status: "running" };

type Watch = {
  /** Rejects if the policy forbids the letter. It is asked at each attempt. */
  permit(): Promise<void>;
  onChange(standing: Standing): void;
  retry?: RetryPolicy;
};

/**
 * Delivers a letter, saving it after each step. Where no wallet has to be asked, it tries again after trouble of a
 * kind that passes, by default with no end. It gives how that ended.
 */
export async function carry(agent: Agent, letter: Letter, job: Job, watch: Watch): Promise<Standing> {
  const { retry = () => 2000 } = watch;
  let standing: Standing = { progress: WAITING };
  const saving = (step: Step): Step => ({
    ...step,
    async run() {
      job.signal?.throwIfAborted();
      await step.run();
      if (step.isDone) standing.obstacle = undefined;
      await job.save?.();
    },
  });
  function report(progress: Progress): void {
    standing = { ...standing, progress };
    if (!isStopped(progress)) watch.onChange(standing);
  }
  let wasHeld = false;
  job.hold = async () => {
    const onHold = (obstacle: string) => watch.onChange({ progress: WAITING, obstacle });
    if (!(await waitForRemovals(agent, letter, onHold, job.signal))) return;
    wasHeld = true;
    watch.onChange(standing);
  };

  for (let failures = 0; !job.signal?.aborted; failures++) {
    const isOut = job.delivery.sentAt ?? job.delivery.landed;
    const asking = isOut ? [] : [{ label: "Check the policy", prompts: 0, run: watch.permit }];
    try {
      await runSteps([...asking, ...deliverySteps(agent, letter, job)].map(saving), report);
      break;
    } catch (error) {
      // It has waited for this very change of key, so it is sealed anew unasked.
      if (error instanceof KeyChangedError && wasHeld) {
        wasHeld = false;
        continue;
      }
      const pause = agent.signer.prompts || !mayPass(error) ? undefined : retry(failures, job.delivery);
      if (pause === undefined)
        return { progress: standing.progress, waitsForChain: error instanceof WrongChainError, error };
      standing = { progress: WAITING, obstacle: explain(error) };
      watch.onChange(standing);
      const asked = Math.min(pauseAskedBy(error) ?? 0, LONGEST_PAUSE_MS);
      await sleep(Math.max(pause, asked), job.signal);
    }
  }
  return standing;
}
