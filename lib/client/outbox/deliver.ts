import { formatError, isRetryable } from "@/lib/network/errors";
import { MAX_RPC_BACKOFF_MS } from "@/lib/network/provider/throttle";
import { type Backoff, fixedDelay, withRetry } from "@/lib/network/retry";
import { WrongChainError } from "@/lib/network/rpc/signer";
import { SendError } from "@/lib/protocol/errors";
import type { Agent } from "../agent";
import { isStopped, QUEUED_PROGRESS, runSteps, type Step, type StepProgress } from "../steps";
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

/** How a delivery is retried after a transient error. Without `mayRetry`, it is retried for ever. */
export type RetryPolicy = { backoff: Backoff; mayRetry?(retries: number, delivery: DeliveryState): boolean };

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
  const { checkPolicy, onChange, retry = { backoff: fixedDelay(2000) } } = options;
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
    if (!isStopped(progress)) onChange(status);
  }
  job.onProgress = () => onChange(status);
  let wasHeld = false;
  job.waitForKeyChanges = async () => {
    const onHold = (obstacle: string) => onChange({ progress: QUEUED_PROGRESS, obstacle });
    if (!(await waitForRemovals(agent, message, onHold, job.signal))) return;
    wasHeld = true;
    onChange(status);
  };

  async function attempt(): Promise<void> {
    const wasBroadcast = job.delivery.sentAt ?? job.delivery.landed;
    const policySteps = wasBroadcast ? [] : [{ label: "Check the policy", prompts: 0, run: checkPolicy }];
    try {
      await runSteps([...policySteps, ...deliverySteps(agent, message, job)].map(withSave), report);
    } catch (error) {
      if (!(wasHeld && error instanceof SendError && error.code === "KEY_CHANGED")) throw error;
      // The message was waiting for this key change, so re-seal it without asking the user.
      wasHeld = false;
      await attempt();
    }
  }
  try {
    await withRetry(attempt, {
      backoff: { ...retry.backoff, maxRetryAfterMs: MAX_RPC_BACKOFF_MS },
      shouldRetry: (error, retries) =>
        !agent.signer.prompts && isRetryable(error) && (retry.mayRetry?.(retries, job.delivery) ?? true),
      onRetry(error) {
        status = { progress: QUEUED_PROGRESS, obstacle: formatError(error) };
        onChange(status);
      },
      signal: job.signal,
    });
    return status;
  } catch (error) {
    return { progress: status.progress, needsChainSwitch: error instanceof WrongChainError, error };
  }
}
