import type { A2aMessage, Artifact } from "./message";

export const FINAL_STATES = ["completed", "failed", "canceled", "rejected"] as const;
export const TASK_STATES = ["queued", "working", "input-required", ...FINAL_STATES] as const;

export type FinalState = (typeof FINAL_STATES)[number];
export type TaskState = (typeof TASK_STATES)[number];

export const hasEnded = (state: TaskState): state is FinalState =>
  FINAL_STATES.some((finalState) => finalState === state);

/** True if the task has ended or needs the caller's input, so that there is nothing to wait for. */
export const isSettled = (state: TaskState): boolean => state !== "queued" && state !== "working";

/** A caller sends an inbound task to the agent. The agent sends an outbound task to a peer. */
export type TaskDirection = "inbound" | "outbound";

export type Dialect = "1.0" | "0.3" | "legacy";

/** A suspected prompt injection. If `kept`, the inbound guard flagged it but left it in the text. */
export type GuardFinding = { rule: string; excerpt: string; kept?: boolean };

/** A peer's state and output for a task, normalised from any dialect. Its text is never rewritten. */
export type PeerResult = {
  state: TaskState;
  /** All of its text output. It is empty until the task has settled. */
  reply: string;
  /** Its output other than text. */
  artifacts: Artifact[];
  /** Its progress note, its question, or the reason that it ended. */
  note: string;
  findings: GuardFinding[];
};

/** What the outbound guard did to some fields of an event. */
export type GuardMarks<Fields> = {
  /** The kinds of secret that it redacted. */
  redacted?: string[];
  /** The names of the files that it withheld. */
  withheld?: string[];
  /** The kinds of secret that it left in, for a trusted caller. */
  flagged?: string[];
  /** The fields before redaction. They are stored sealed, and only the owner can read them. */
  original?: Fields;
};

type Guarded<Fields> = Fields & GuardMarks<Fields>;

/** Why a caller stopped waiting. `window`: its reply window ended. `at-once`: it asked not to wait. */
export type DetachReason = "window" | "hang-up" | "at-once" | "restart";

export type TaskActor = "caller" | "operator" | "runner" | "console" | "peer";

/** Events are stored, so an event type that has shipped must keep its meaning. */
export type TaskEvent =
  | ({ type: "message"; findings?: GuardFinding[]; filtered?: boolean; retryOf?: string } & Guarded<{
      message: A2aMessage;
    }>)
  | { type: "started"; by: TaskActor }
  | ({ type: "progress" } & Guarded<{ text: string }>)
  /** Lines of a program's standard error. Only the owner sees them. */
  | { type: "log"; text: string }
  | ({ type: "text"; last?: boolean; findings?: GuardFinding[] } & Guarded<{ text: string }>)
  | ({ type: "artifact"; append?: boolean; last?: boolean } & Guarded<{ artifact: Artifact }>)
  /** A held-back piece of an artifact. The caller gets an `artifact` once the guard has seen all of it. */
  | { type: "chunk"; artifact: Artifact; append?: boolean }
  | { type: "detached"; why: DetachReason }
  /** A caller that had stopped waiting, and cannot fetch a task by id, has received the outcome. */
  | { type: "collected" }
  | ({ type: "asked"; findings?: GuardFinding[] } & Guarded<{ text: string }>)
  /** A turn ended, and a message that arrived during it starts the next turn. */
  | { type: "requeued" }
  | ({ type: "ended"; state: FinalState; by: TaskActor; findings?: GuardFinding[] } & Guarded<{
      reason?: string;
    }>)
  /** A worker finished after the task had ended. */
  | { type: "late"; whole: boolean }
  /** The owner gave the caller the originals of all that the guard had changed so far. */
  | { type: "released" };

/** `seq` counts from 1 within a task, and `at` is in Unix milliseconds. */
export type StoredTaskEvent = TaskEvent & { seq: number; at: number };
