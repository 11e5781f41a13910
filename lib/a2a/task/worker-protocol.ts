import * as z from "zod";
import { artifactSchema, idField, partSchema } from "./message";

/** A reply that starts with this is a question to the caller. */
export const INPUT_REQUIRED = "[INPUT_REQUIRED]";

export const MAX_TURNS_PER_CLAIM = 256;

export const claimRequestSchema = z.object({
  /** A name that the runner gives itself. */
  runner: idField,
  max: z.int().min(1).max(MAX_TURNS_PER_CLAIM).default(1),
  /** How long to wait for a task, in seconds. */
  wait: z.number().min(0).max(25).default(0),
  /** Set after a restart. Turns that the previous process began then fail now, not at the deadline. */
  restarted: z.boolean().default(false),
  /** The media types that the back end takes, for the agent's card. Without it, the card says any. */
  inputModes: z.array(z.string().max(100)).max(50).optional(),
});

/** A turn that is offered to a runner. The runner owns it once its `start` report is accepted. */
export const taskTurnSchema = z.object({
  taskId: z.string(),
  lease: z.string(),
  messageId: z.string(),
  /** The same for all turns of one caller's context, and never for another caller's. */
  contextId: z.string(),
  /** The privacy notice, and then the message as text. */
  prompt: z.string(),
  parts: z.array(partSchema),
  /** The earlier messages of this context. */
  history: z.array(z.object({ role: z.enum(["user", "agent"]), text: z.string() })),
  heartbeatMs: z.number(),
  /** The id of the caller's token, or `local`. */
  caller: z.string().optional(),
  /** The caller's name, as its token is labelled. */
  callerLabel: z.string().optional(),
  /** Counts the task's turns, from 1. */
  number: z.int().optional(),
});
export type TaskTurn = z.infer<typeof taskTurnSchema>;

export const artifactEventSchema = z.object({
  type: z.literal("artifact"),
  artifact: artifactSchema,
  append: z.boolean().optional(),
  last: z.boolean().optional(),
});

export const workerEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("start") }),
  z.object({ type: z.literal("alive") }),
  z.object({ type: z.literal("progress"), text: z.string() }),
  /** Whole lines of the program's standard error. Only the agent's owner sees them. */
  z.object({ type: z.literal("log"), text: z.string() }),
  z.object({ type: z.literal("text"), text: z.string() }),
  artifactEventSchema,
  z.object({
    type: z.literal("finish"),
    state: z.enum(["completed", "input-required", "failed", "rejected"]),
    /** The end of the reply, or with `input-required` the question. */
    text: z.string().optional(),
    reason: z.string().optional(),
  }),
]);
export type WorkerEvent = z.infer<typeof workerEventSchema>;

/** `n` increases with each report under one lease, which makes a resent report idempotent. */
export const workerReportSchema = z.object({
  taskId: idField,
  lease: idField,
  n: z.int().min(1),
  news: workerEventSchema,
});
export type WorkerReport = z.infer<typeof workerReportSchema>;

/** `stop` means that the runner does not hold this turn, or no longer does, and must stop work on it. */
export const reportVerdictSchema = z.enum(["go", "stop"]);
export type ReportVerdict = z.infer<typeof reportVerdictSchema>;

export type TurnResult = Omit<Extract<WorkerEvent, { type: "finish" }>, "type">;
