import { formatError, isUserRejection, toHermesError } from "@/lib/network/errors";
import { HermesError } from "@/lib/protocol/errors";
import type { PolicyDenial } from "@/lib/protocol/permissions";
import { toPolicyDenial } from "@/lib/protocol/permissions";

/** One resumable part of an operation, such as a signature, an upload or a transaction. */
export type Step = {
  label: string;
  /** The number of wallet prompts that the step opens. */
  prompts: number;
  run(): Promise<unknown>;
  /** By default a step is done once it has run. */
  isDone?(): boolean;
};

/** A failure as plain data, which can be stored. Version 0.1 stored only `error`, the message. */
type StepFailure = { status: "failed"; error: string; code?: string; denial?: PolicyDenial };

/** `interrupted`: the page was closed, and the wallet is not prompted again until the user resumes. */
type StepStatus = { status: "running" | "declined" | "interrupted" | "done" } | StepFailure;

export type StepProgress = { steps: Pick<Step, "label" | "prompts">[]; at: number } & StepStatus;

/** The next step would prompt the wallet, but the user has not started or retried the job in this tab. */
export class PromptNeededError extends Error {}

export function toStoppedProgress({ steps, at }: StepProgress, error: unknown): StepProgress {
  if (error instanceof PromptNeededError) return { steps, at, status: "interrupted" };
  if (isUserRejection(error)) return { steps, at, status: "declined" };
  const known = toHermesError(error);
  const code = known instanceof HermesError ? known.code : undefined;
  return { steps, at, status: "failed", error: formatError(error), code, denial: toPolicyDenial(error) };
}

export const QUEUED_PROGRESS: StepProgress = { steps: [], at: 0, status: "running" };

export const isStopped = ({ status }: StepProgress): boolean => status !== "running" && status !== "done";

/** Creates a step that keeps its result for later steps to read. */
export function stepWithResult<T>(
  label: string,
  prompts: number,
  produce: () => Promise<T>,
): Step & { result(): T } {
  let output: { value: T } | undefined;
  return {
    label,
    prompts,
    async run() {
      output = { value: await produce() };
    },
    result() {
      if (!output) throw new Error(`"${label}" has not run yet.`);
      return output.value;
    },
  };
}

const finished = new WeakSet<Step>();

/** Skips steps that are already done, so a second call resumes at the one that failed. */
export async function runSteps(
  steps: Step[],
  onProgress: (progress: StepProgress) => void = () => {},
): Promise<void> {
  const outline = steps.map(({ label, prompts }) => ({ label, prompts }));
  for (const [at, step] of steps.entries()) {
    if (step.isDone ? step.isDone() : finished.has(step)) continue;
    const progress: StepProgress = { steps: outline, at, status: "running" };
    onProgress(progress);
    try {
      await step.run();
    } catch (error) {
      onProgress(toStoppedProgress(progress, error));
      throw error;
    }
    finished.add(step);
  }
  onProgress({ steps: outline, at: steps.length, status: "done" });
}

export const countPrompts = (signer: { prompts: boolean }, uses = 1): number => (signer.prompts ? uses : 0);
