// A turn's record, as its runner seals it. Stored records keep these field names. Times are Unix milliseconds.
import { turnIdPrefix } from "@/lib/protocol/request";

export const TURN_STATES = [
  "queued",
  "working",
  "needs-approval",
  "completed",
  "failed",
  "canceled",
  "skipped",
] as const;
export type TurnState = (typeof TURN_STATES)[number];

export const TURN_SOURCES = ["task", "message", "post"] as const;
export type TurnSource = (typeof TURN_SOURCES)[number];

export type TokenCount = { input: number; output: number };

/** An action that waits for the owner. With `tool`, the owner may allow all that tool's actions. */
export type Approval = { id: string; title: string; text: string; tool?: string; expiresAt: number };

export type TurnSummary = {
  id: string;
  agent: string;
  source: TurnSource;
  from?: string;
  biome?: string;
  /** The id of the turn that asked. */
  parent?: string;
  state: TurnState;
  /** When the runner took the turn up. `beganAt` is when it left the queue. */
  startedAt: number;
  beganAt?: number;
  endedAt?: number;
  model?: string;
  tokens?: TokenCount;
  /** Set if the model's server did not count some of the tokens. */
  isEstimate?: boolean;
  /** The Anima's version, counted from 1. */
  anima?: number;
  /** Why it failed, was cancelled or was skipped. */
  error?: string;
  /** The start of the question. */
  question: string;
  /** While the turn is open, the end of its text so far. Afterwards, the start. */
  text?: string;
  /** What it is doing or waiting for. */
  note?: string;
  approval?: Approval;
  /** Set if the owner cannot have it run again. */
  isFinal?: boolean;
};

/** Something that a turn waited for. A `member` is a round's respondent, as far as the feed tells. */
export type Span = {
  kind: "tool" | "approval" | "ask" | "member";
  name: string;
  state: TurnState;
  startedAt: number;
  endedAt?: number;
  input?: string;
  output?: string;
  /** For a question: the subject of the turns that it starts, or else the id of the task sent to a peer. */
  subject?: string;
  taskId?: string;
};

export type TurnDetail = { prompt: string; text: string; log: string; spans: Span[] };

export type Turn = TurnSummary & { detail?: TurnDetail };

export const INTERRUPTED_ERROR = "Interrupted: its runner went offline in the middle of this turn.";

export const isOpenState = (state: TurnState): boolean =>
  ["queued", "working", "needs-approval"].includes(state);

/** A task's later turns, and a message's later attempts, add their number to the first one's id. */
export const withTurnNumber = (firstId: string, number: number): string =>
  number > 1 ? `${firstId}.${number}` : firstId;

export function splitTurnId(id: string): { firstId: string; number: number } {
  const [firstId = "", number = "1"] = id.split(".");
  return { firstId, number: Number(number) };
}

/** What all the turns of one message or one task share. A task's id is a UUID. */
export function subjectOf(id: string): string {
  const { firstId } = splitTurnId(id);
  return firstId.includes("-") ? firstId : turnIdPrefix(firstId);
}

export const mayRunAgain = ({ source, state, isFinal }: TurnSummary): boolean =>
  source !== "task" && !isFinal && ["failed", "canceled", "skipped"].includes(state);

export const sumTokens = (counts: (TokenCount | undefined)[]): TokenCount => ({
  input: counts.reduce((sum, each) => sum + (each?.input ?? 0), 0),
  output: counts.reduce((sum, each) => sum + (each?.output ?? 0), 0),
});

/** Ends an open turn whose runner was last heard from at `at`. */
export function markInterrupted<T extends Turn>(turn: T, at: number): T {
  const end = <Part extends Span | Turn>(part: Part): Part =>
    isOpenState(part.state) ? { ...part, state: "failed", endedAt: Math.max(at, part.startedAt) } : part;
  const detail = turn.detail && { ...turn.detail, spans: turn.detail.spans.map(end) };
  return { ...end(turn), detail, error: INTERRUPTED_ERROR, approval: undefined, note: undefined };
}
