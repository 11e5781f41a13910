import { explain, mayPass, pauseAskedBy } from "@/lib/network/errors";
import { LONGEST_PAUSE_MS, sleep } from "@/lib/network/pacing";
import { WrongChainError } from "@/lib/network/signer";
import type { Agent } from "../agent";
import { isStopped, type Progress, runSteps, type Step } from "../steps";
import { deliverySteps } from "./delivery";
import type { Delivery, Job, Letter } from "./letter";
import { KeyChangedError } from "./posting";
import { waitForRemovals } from "./removal-hold";

export type Standing = {
  progress: Progress;
  waitsForChain?: boolean;
  /** Why the message is delayed, while it keeps retrying by itself. */
  obstacle?: string;
  /** The error that stopped the delivery. */
  error?: unknown;
};

/** Returns the milliseconds to wait after a retryable failure, or `undefined` to give up. */
export type RetryPolicy = (failures: number, delivery: Delivery) => number | undefined;

export const WAITING: Progress = { steps: [], at: 0, status: "running" };

type Watch = {
  /** Called before each attempt. Rejects if the policy forbids the message. */
  permit(): Promise<void>;
  onChange(standing: Standing): void;
  retry?: RetryPolicy;
};

/**
 * Delivers a message, saving its state after each step, and returns the final status. Retryable errors are
 * retried, by default for ever, unless the signer would have to prompt a wallet.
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
      // The message was waiting for this key change, so re-seal it without asking the user.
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
