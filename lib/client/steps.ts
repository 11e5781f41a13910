import { explain, isDeclined } from "@/lib/network/errors";

/** One resumable part of an operation, such as a signature, an upload or a transaction. */
export type Step = {
  label: string;
  /** The number of wallet prompts that the step opens. */
  prompts: number;
  run(): Promise<unknown>;
  /** By default a step is done once it has run. */
  isDone?(): boolean;
};

export type Progress = {
  steps: Pick<Step, "label" | "prompts">[];
  at: number;
} /** `interrupted`: the page was closed, and the wallet is not prompted again until the user resumes. */ & (
  | { status: "running" | "declined" | "interrupted" | "done" }
  | { status: "failed"; error: string }
);

export const isStopped = ({ status }: Progress): boolean => status !== "running" && status !== "done";

/** Creates a step that keeps its result for later steps to read. */
export function producing<T>(label: string, prompts: number, make: () => Promise<T>): Step & { result(): T } {
  let made: { value: T } | undefined;
  return {
    label,
    prompts,
    async run() {
      made = { value: await make() };
    },
    result() {
      if (!made) throw new Error(`"${label}" has not run yet.`);
      return made.value;
    },
  };
}

const finished = new WeakSet<Step>();

/** Skips steps that are already done, so a second call resumes at the one that failed. */
export async function runSteps(
  steps: Step[],
  report: (progress: Progress) => void = () => {},
): Promise<void> {
  const outline = steps.map(({ label, prompts }) => ({ label, prompts }));
  for (const [at, step] of steps.entries()) {
    if (step.isDone ? step.isDone() : finished.has(step)) continue;
    report({ steps: outline, at, status: "running" });
    try {
      await step.run();
    } catch (error) {
      if (isDeclined(error)) report({ steps: outline, at, status: "declined" });
      else report({ steps: outline, at, status: "failed", error: explain(error) });
      throw error;
    }
    finished.add(step);
  }
  report({ steps: outline, at: steps.length, status: "done" });
}

export const promptsOf = (signer: { prompts: boolean }, uses = 1): number => (signer.prompts ? uses : 0);
