import { formatError, isUserRejection } from "@/lib/network/errors";

/** One resumable part of an operation, such as a signature, an upload or a transaction. */
export type Step = {
  label: string;
  /** The number of wallet prompts that the step opens. */
  prompts: number;
  run(): Promise<unknown>;
  /** By default a step is done once it has run. */
  isDone?(): boolean;
};

export type StepProgress = {
  steps: Pick<Step, "label" | "prompts">[];
  at: number;
} /** `interrupted`: the page was closed, and the wallet is not prompted again until the user resumes. */ & (
  | { status: "running" | "declined" | "interrupted" | "done" }
  | { status: "failed"; error: string }
);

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
    onProgress({ steps: outline, at, status: "running" });
    try {
      await step.run();
    } catch (error) {
      if (isUserRejection(error)) onProgress({ steps: outline, at, status: "declined" });
      else onProgress({ steps: outline, at, status: "failed", error: formatError(error) });
      throw error;
    }
    finished.add(step);
  }
  onProgress({ steps: outline, at: steps.length, status: "done" });
}

export const countPrompts = (signer: { prompts: boolean }, uses = 1): number => (signer.prompts ? uses : 0);
