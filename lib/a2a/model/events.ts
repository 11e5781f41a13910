import type { Artifact, Message } from "./message";

export const ENDINGS = ["completed", "failed", "canceled", "rejected"] as const;
export const TASK_STATES = ["queued", "working", "input-required", ...ENDINGS] as const;

export type Ending = (typeof ENDINGS)[number];
export type TaskState = (typeof TASK_STATES)[number];

export const hasEnded = (state: TaskState): state is Ending => ENDINGS.some((ending) => ending === state);

/** Whether there is nothing more to wait for: the task has ended, or it is the caller's turn. */
export const isSettled = (state: TaskState): boolean => state !== "queued" && state !== "working";

export type Dialect = "1.0" | "0.3" | "legacy";

/** Something that the inbound guard noticed. */
export type Finding = { rule: string; excerpt: string };

/** Why a caller is no longer waiting. One that asked not to wait has left `at-once`. */
export type Leaving = "window" | "hang-up" | "at-once" | "restart";

export type Party = "caller" | "operator" | "runner" | "console" | "peer";

/** What can happen to a task. These are stored, so a released one keeps its meaning. */
export type Happening =
  | { type: "message"; message: Message; findings?: Finding[]; filtered?: boolean; retryOf?: string }
  | { type: "started"; by: Party }
  | { type: "progress"; text: string; redacted?: string[] }
  | { type: "text"; text: string; last?: boolean; redacted?: string[]; findings?: Finding[] }
  | { type: "artifact"; artifact: Artifact; append?: boolean; last?: boolean; redacted?: string[] }
  | { type: "detached"; why: Leaving }
  | { type: "asked"; text: string; redacted?: string[]; findings?: Finding[] }
  /** A turn is over, and a message that came meanwhile starts the next. */
  | { type: "requeued" }
  | { type: "ended"; state: Ending; by: Party; reason?: string }
  /** A worker finished after the task had ended. */
  | { type: "late"; whole: boolean };

/** `seq` counts from 1 within a task, and `at` is in milliseconds since 1970. */
export type TaskEvent = Happening & { seq: number; at: number };
