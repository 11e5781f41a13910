// How the runners of one agent share its work. docs/runner.md describes the routes.
import * as z from "zod";
import { idField } from "./message";
import { type Report, turnSchema } from "./work";

/** The block after which an agent's sealed messages are answered, and that block's time in seconds. */
export const cursorSchema = z.object({ block: z.int().min(0), time: z.int().min(0) });
export type Cursor = z.infer<typeof cursorSchema>;

/** By time first, because restoring a backup takes block numbers back, and never the clock. */
export const compareCursors = (a: Cursor, b: Cursor): number => a.time - b.time || a.block - b.block;

export const heartbeatSchema = z.object({
  /** The runner's name, which outlasts a restart. */
  runner: idField,
  /** This one process. */
  instance: idField,
  /** Whether it wants the lease on the agent's sealed messages. */
  wantsLease: z.boolean(),
  /** How far it has come. The console keeps the furthest cursor that it has been given. */
  cursor: cursorSchema.optional(),
  /** Instances that have ended: this one as it leaves, or the runner's own earlier ones. */
  ended: z.array(idField).max(100).default([]),
  /** Instances whose count of heartbeats has stood still, and which of their working tasks are to fail. */
  silent: z
    .array(z.object({ instance: idField, beats: z.int(), fail: z.enum(["none", "blocking", "all"]) }))
    .max(100)
    .default([]),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

export const rosterSchema = z.object({
  /** The console's clock. */
  now: z.number(),
  /** When the console was last restored from a backup. */
  restoredAt: z.number().optional(),
  hasLease: z.boolean(),
  cursor: cursorSchema.optional(),
  /** Whose heartbeat came before this one, if the console has ever had one for the agent. */
  previousRunner: z.string().optional(),
  others: z.array(z.object({ runner: z.string(), instance: z.string(), beats: z.int() })),
  /** The turns that the console takes this runner to be working on, and the `n` of each one's last report. */
  working: z.array(z.object({ taskId: z.string(), lease: z.string(), n: z.int() })),
});
export type Roster = z.infer<typeof rosterSchema>;

/** A sealed message, by a hash of its sender and nonce, and by its block's time. */
const messageSchema = z.object({ id: z.string().regex(/^[0-9a-f]{32}$/), time: z.int().min(0) });
export type MessageRef = z.infer<typeof messageSchema>;

/** The one reply that a message may get. `sealed` says, to the agent's key, how to finish delivering it. */
const replySchema = z.object({
  id: idField,
  sealed: z.object({ nonce: z.string().max(100), ciphertext: z.string().max(8000) }),
});
export type ReservedReply = z.infer<typeof replySchema>;

export const MAX_SETTLED = 500;

export const messageStepSchema = z.discriminatedUnion("step", [
  z.object({ step: z.literal("claim"), instance: idField, message: messageSchema }),
  z.object({ step: z.literal("reply"), message: messageSchema, reply: replySchema }),
  /** These messages need no reply. */
  z.object({ step: z.literal("settle"), messages: z.array(messageSchema).min(1).max(MAX_SETTLED) }),
]);
export type MessageStep = z.infer<typeof messageStepSchema>;

export const stepOutcomeSchema = z.object({
  /** `interrupted`: another instance began the turn. `taken`: the message is settled, or has another reply. */
  outcome: z.enum(["granted", "standby", "interrupted", "taken"]),
  /** For an interrupted turn: its reply if one is reserved, and otherwise the instance that began it. */
  reply: replySchema.optional(),
  begunBy: z.string().optional(),
  restoredAt: z.number().optional(),
});
export type StepOutcome = z.infer<typeof stepOutcomeSchema>;

/** `queuedBeforeRestore` is when the turn was queued, if it comes from a backup. It may have been done since. */
export const offerSchema = turnSchema.extend({ queuedBeforeRestore: z.number().optional() });
export type Offer = z.infer<typeof offerSchema>;

/** `after` is the `n` of the turn's last output before this report. A console that lacks it has lost output. */
export type LinkedReport = Report & { after?: number };

export const linksSchema = z.object({ reports: z.array(z.object({ after: z.int().optional() })) });
