import type { News, Turn } from "@/lib/a2a/model/work";

export type Finish = Omit<Extract<News, { type: "finish" }>, "type">;

/** What a turn asks, whichever door it came by. For a sealed message, `taskId` is its root. */
export type Request = Pick<Turn, "taskId" | "contextId" | "prompt" | "parts" | "history"> & {
  /** The verified sender of a sealed message. An A2A caller has no name. */
  from?: string;
  biome?: string;
};

/** A request with the Anima, and in a biome the Animus, as they are at this moment. */
export type Assignment = Request & { instructions: string };

export type Output = Extract<News, { type: "text" | "progress" | "artifact" | "log" }>;

export type Workbench = {
  /** Aborted when the turn must stop: it was cancelled, it ran out of time or room, or the runner is leaving. */
  signal: AbortSignal;
  send(output: Output): void;
};

export type Backend = {
  /** Does the work of one turn. What it sends as `text`, and the `text` that it finishes with, are the reply. */
  take(assignment: Assignment, workbench: Workbench): Promise<Finish>;
  /** Ends whatever it keeps between turns. */
  close?(): Promise<void>;
};

/** Its message is fit for the caller to read. Any other error goes to the runner's log alone. */
export class TurnError extends Error {
  override name = "TurnError";
}
