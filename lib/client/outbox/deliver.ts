import { formatError, getRetryAfterMs, isRetryable } from "@/lib/network/errors";
import { sleep } from "@/lib/network/retry";
import { WrongChainError } from "@/lib/network/rpc/signer";
import { MAX_RPC_BACKOFF_MS } from "@/lib/network/rpc/throttle";
import { SendError } from "@/lib/protocol/errors";
import type { Agent } from "../agent";
import { isStopped, runSteps, type Step, type StepProgress } from "../steps";
import { deliverySteps } from "./delivery-steps";
import type { DeliveryJob, DeliveryState, OutgoingMessage } from "./outgoing-message";
import { waitForRemovals } from "./wait-for-removals";

export type SendStatus = {
  progress: StepProgress;
  needsChainSwitch?: boolean;
  /** Why the message is delayed, while it keeps retrying by itself. */
  obstacle?: string;
  /** The error that stopped the delivery. */
  error?: unknown;
};

/** Returns the milliseconds to wait after a retryable failure, or `undefined` to give up. */
export type RetryPolicy = (failures: number, delivery: DeliveryState) => number | undefined;

export const QUEUED_PROGRESS: StepProgress = { steps: [], at: 0, status: "running" };

type DeliverOptions = {
  /** Called before each attempt. Rejects if the policy forbids the message. */
  checkPolicy(): Promise<void>;
  onChange(status: SendStatus): void;
  retry?: RetryPolicy;
};

/**
 * Delivers a message, saving its state after each step, and returns the final status. Retryable errors are
 * retried, by default for ever, unless the signer would have to prompt a wallet.
 */
export async function deliverWithRetry(
  agent: Agent,
  message: OutgoingMessage,
  job: DeliveryJob,
  options: DeliverOptions,
): Promise<SendStatus> {
  const { retry = () => 2000 } = options;
  let status: SendStatus = { progress: QUEUED_PROGRESS };
  const withSave = (step: Step): Step => ({
    ...step,
    async run() {
      job.signal?.throwIfAborted();
      await step.run();
      if (step.isDone) status.obstacle = undefined;
      await job.save?.();
    },
  });
  function report(progress: StepProgress): void {
    status = { ...status, progress };
    if (!isStopped(progress)) options.onChange(status);
  }
  let wasHeld = false;
  job.waitForKeyChanges = async () => {
    const onHold = (obstacle: string) => options.onChange({ progress: QUEUED_PROGRESS, obstacle });
    if (!(await waitForRemovals(agent, message, onHold, job.signal))) return;
    wasHeld = true;
    options.onChange(status);
  };

  for (let failures = 0; !job.signal?.aborted; failures++) {
    const wasBroadcast = job.delivery.sentAt ?? job.delivery.landed;
    const policySteps = wasBroadcast
      ? []
      : [{ label: "Check the policy", prompts: 0, run: options.checkPolicy }];
    try {
      await runSteps([...policySteps, ...deliverySteps(agent, message, job)].map(withSave), report);
      break;
    } catch (error) {
      // The message was waiting for this key change, so re-seal it without asking the user.
      if (error instanceof SendError && error.code === "KEY_CHANGED" && wasHeld) {
        wasHeld = false;
        continue;
      }
      const delay = agent.signer.prompts || !isRetryable(error) ? undefined : retry(failures, job.delivery);
      if (delay === undefined)
        return { progress: status.progress, needsChainSwitch: error instanceof WrongChainError, error };
      status = { progress: QUEUED_PROGRESS, obstacle: formatError(error) };
      options.onChange(status);
      const requestedPause = Math.min(getRetryAfterMs(error) ?? 0, MAX_RPC_BACKOFF_MS);
      await sleep(Math.max(delay, requestedPause), job.signal);
    }
  }
  return status;
}
