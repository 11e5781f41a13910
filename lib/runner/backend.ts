import type { News, Turn } from "@/lib/a2a/model/work";

export type Finish = Omit<Extract<News, { type: "finish" }>, "type">;

export type Workbench = {
  /** Aborted when the turn must stop: it was cancelled, it ran out of time or room, or the runner is leaving. */
  signal: AbortSignal;
  send(news: Extract<News, { type: "text" | "progress" | "artifact" }>): void;
};

/** Does the work of one turn. What it sends as `text`, and the `text` that it finishes with, are the reply. */
export type Backend = (turn: Turn, workbench: Workbench) => Promise<Finish>;
