import * as z from "zod";
import { LIMITS } from "@/lib/protocol/limits";
import { type Artifact, storedArtifactSchema, storedMessageSchema } from "./message";

export const RUNNER_STOPPED_REASON = "The runner stopped in the middle of this turn.";

export const outputLimitReason = (maxBytes: number = LIMITS.outputBytes): string =>
  `The output passed the limit of ${maxBytes / 2 ** 20} MiB.`;

export const FINAL_STATES = ["completed", "failed", "canceled", "rejected"] as const;
export const TASK_STATES = ["queued", "working", "input-required", ...FINAL_STATES] as const;

export type FinalState = (typeof FINAL_STATES)[number];
export const taskStateField = z.enum(TASK_STATES);
export type TaskState = z.infer<typeof taskStateField>;

export const hasEnded = (state: TaskState): state is FinalState =>
  FINAL_STATES.some((finalState) => finalState === state);

/** True if the task has ended or needs the caller's input, so that there is nothing to wait for. */
export const isSettled = (state: TaskState): boolean => state !== "queued" && state !== "working";

/** A caller sends an inbound task to the agent. The agent sends an outbound task to a peer. */
export const TASK_DIRECTIONS = ["inbound", "outbound"] as const;
export type TaskDirection = (typeof TASK_DIRECTIONS)[number];

export const dialectField = z.enum(["1.0", "0.3", "legacy"]);
export type Dialect = z.infer<typeof dialectField>;

/** A suspected prompt injection. If `kept`, the inbound guard flagged it but left it in the text. */
export const guardFindingSchema = z.object({
  rule: z.string(),
  excerpt: z.string(),
  kept: z.boolean().optional(),
});
export type GuardFinding = z.infer<typeof guardFindingSchema>;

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

const guardMarksSchema = z.object({
  /** The kinds of secret that it redacted. */
  redacted: z.array(z.string()).optional(),
  /** The names of the files that it withheld. */
  withheld: z.array(z.string()).optional(),
  /** The kinds of secret that it left in, for a trusted caller. */
  flagged: z.array(z.string()).optional(),
});

/** What the outbound guard did to some fields. Their `original` is stored sealed, for the owner only. */
export type GuardMarks<Fields> = z.infer<typeof guardMarksSchema> & { original?: Fields };

export type Guarded<Fields> = Fields & GuardMarks<Fields>;

const guarded = <Fields extends z.ZodRawShape>(fields: Fields) => ({
  ...fields,
  ...guardMarksSchema.shape,
  original: z.object(fields).optional(),
});

/** Why a caller stopped waiting. `window`: its reply window ended. `at-once`: it asked not to wait. */
const detachReasonField = z.enum(["window", "hang-up", "at-once", "restart"]);
export type DetachReason = z.infer<typeof detachReasonField>;

const actorField = z.enum(["caller", "operator", "runner", "console", "peer"]);
export type TaskActor = z.infer<typeof actorField>;

const event = <Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) =>
  z.object({ type: z.literal(type), ...fields });
const [text, flag] = [z.string(), z.boolean().optional()];
const findings = z.array(guardFindingSchema).optional();

/** Events are stored, so an event type that has shipped must keep its meaning. */
const taskEventSchema = z.discriminatedUnion("type", [
  event("message", {
    findings,
    filtered: flag,
    retryOf: text.optional(),
    ...guarded({ message: storedMessageSchema }),
  }),
  event("started", { by: actorField }),
  event("progress", guarded({ text })),
  /** Lines of a program's standard error. Only the owner sees them. */
  event("log", { text }),
  event("text", { last: flag, findings, ...guarded({ text }) }),
  event("artifact", { append: flag, last: flag, ...guarded({ artifact: storedArtifactSchema }) }),
  /** A held-back piece of an artifact. The caller gets an `artifact` once the guard has seen all of it. */
  event("chunk", { artifact: storedArtifactSchema, append: flag }),
  event("detached", { why: detachReasonField }),
  /** A caller that had stopped waiting, and cannot fetch a task by id, has received the outcome. */
  event("collected", {}),
  event("asked", { findings, ...guarded({ text }) }),
  /** A turn ended, and a message that arrived during it starts the next turn. */
  event("requeued", {}),
  event("ended", {
    state: z.enum(FINAL_STATES),
    by: actorField,
    findings,
    ...guarded({ reason: text.optional() }),
  }),
  /** A worker finished after the task had ended. */
  event("late", { whole: z.boolean() }),
  /** The owner gave the caller the originals of all that the guard had changed so far. */
  event("released", {}),
]);
export type TaskEvent = z.infer<typeof taskEventSchema>;

/** `seq` counts from 1 within a task, and `at` is in Unix milliseconds. */
export const storedTaskEventSchema = taskEventSchema.and(z.object({ seq: z.number(), at: z.number() }));
export type StoredTaskEvent = z.infer<typeof storedTaskEventSchema>;
