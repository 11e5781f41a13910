import type { TaskTurn, TurnResult, WorkerEvent } from "@/lib/a2a/task/worker-protocol";
import { defineError } from "@/lib/protocol/errors";

export type { TurnResult };

/** One turn, from an A2A task or a sealed message. For a sealed message, `taskId` is its root. */
export type TurnRequest = Pick<TaskTurn, "taskId" | "contextId" | "prompt" | "parts" | "history"> & {
  /** The verified sender of a sealed message. An A2A caller has no name. */
  from?: string;
  biome?: string;
};

/** A request with the current instructions: the Anima, and in a biome the Animus too. */
export type TurnInput = TurnRequest & { instructions: string };

export type BackendOutput = Extract<WorkerEvent, { type: "text" | "progress" | "artifact" | "log" }>;

export type TurnContext = {
  /** Aborted on a cancel, a time-out, too much output, or the runner's shutdown. */
  signal: AbortSignal;
  send(output: BackendOutput): void;
};

/** Answers turns. A back end is one file in `backends/`, and `chooseBackend` gives it an option. */
export type Backend = {
  /** The reply is all the `text` output that it sends, followed by the `text` of its result. */
  runTurn(input: TurnInput, turnContext: TurnContext): Promise<TurnResult>;
  /** Releases what the back end keeps between turns, such as worker processes. */
  close?(): Promise<void>;
};

/** An error whose message is safe to show to the caller. Other errors go only to the runner's log. */
export class TurnError extends defineError("TurnError", "TURN_FAILED") {}

export const failedTurn = (reason: string): TurnResult => ({ state: "failed", reason: reason.trim() });
