import type { Artifact, Message } from "./message";

export const ENDINGS = ["completed", "failed", "canceled", "rejected"] as const;
export const TASK_STATES = ["queued", "working", "input-required", ...ENDINGS] as const;

export type Ending = (typeof ENDINGS)[number];
export type TaskState = (typeof TASK_STATES)[number];

export const hasEnded = (state: TaskState): state is Ending => ENDINGS.some((ending) => ending === state);

/** Whether there is nothing more to wait for: the task has ended, or it is the caller's turn. */
export const isSettled = (state: TaskState): boolean => state !== "queued" && state !== "working";

/** An inbound task is a caller's, for the agent. An outbound one is the agent's, for a peer. */
export type Direction = "inbound" | "outbound";

export type Dialect = "1.0" | "0.3" | "legacy";

/** Something that the inbound guard noticed. One that is `kept` was only flagged, and left in the text. */
export type Finding = { rule: string; excerpt: string; kept?: boolean };

/** What the outbound guard did to some fields of an event. */
export type GuardMarks<Fields> = {
  /** The kinds of secret that it took out. */
  redacted?: string[];
  /** The names of the files that it withheld. */
  withheld?: string[];
  /** The kinds of secret that it left in, for a trusted caller. */
  flagged?: string[];
  /** The fields as they were. They are stored sealed, and only the owner is given them. */
  original?: Fields;
};

type Guarded<Fields> = Fields & GuardMarks<Fields>;

/** Why a caller is no longer waiting. One that asked not to wait has left `at-once`. */
export type Leaving = "window" | "hang-up" | "at-once" | "restart";

export type Party = "caller" | "operator" | "runner" | "console" | "peer";

/** What can happen to a task. These are stored, so a released one keeps its meaning. */
export type Happening =
  | ({ type: "message"; findings?: Finding[]; filtered?: boolean; retryOf?: string } & Guarded<{
      message: Message;
    }>)
  | { type: "started"; by: Party }
  | ({ type: "progress" } & Guarded<{ text: string }>)
  /** Lines of a program's standard error. They are for the owner alone. */
  | { type: "log"; text: string }
  | ({ type: "text"; last?: boolean; findings?: Finding[] } & Guarded<{ text: string }>)
  | ({ type: "artifact"; append?: boolean; last?: boolean } & Guarded<{ artifact: Artifact }>)
  /** A piece of an artifact that is kept back. The caller gets an `artifact`, once the guard has seen all of it. */
  | { type: "chunk"; artifact: Artifact; append?: boolean }
  | { type: "detached"; why: Leaving }
  /** A caller that had detached, and that cannot fetch a task by its id, has been given the outcome. */
  | { type: "collected" }
  | ({ type: "asked"; findings?: Finding[] } & Guarded<{ text: string }>)
  /** A turn is over, and a message that came meanwhile starts the next. */
  | { type: "requeued" }
  | ({ type: "ended"; state: Ending; by: Party; findings?: Finding[] } & Guarded<{ reason?: string }>)
  /** A worker finished after the task had ended. */
  | { type: "late"; whole: boolean }
  /** The owner gave the caller the originals of all that the guard had changed so far. */
  | { type: "released" };

/** `seq` counts from 1 within a task, and `at` is in milliseconds since 1970. */
export type TaskEvent = Happening & { seq: number; at: number };
