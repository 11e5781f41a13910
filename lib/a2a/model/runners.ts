// How the runners of one agent share its work. docs/runner.md describes the routes.
import * as z from "zod";
import { idField } from "./message";
import { type Report, turnSchema } from "./work";

/** The block after which an agent's sealed messages are answered, and that block's time in seconds. */
export const cursorSchema = z.object({ block: z.int().min(0), time: z.int().min(0) });
export type Cursor = z.infer<typeof cursorSchema>;

/** Compares by time first, because restoring a backup rewinds block numbers but never the clock. */
export const compareCursors = (a: Cursor, b: Cursor): number => a.time - b.time || a.block - b.block;

export const heartbeatSchema = z.object({
  /** The runner's name, which survives a restart. */
  runner: idField,
  /** The id of this process. */
  instance: idField,
  /** Whether it wants the lease on the agent's sealed messages. */
  wantsLease: z.boolean(),
  /** The runner's cursor in the sealed messages. The console keeps the furthest one that it receives. */
  cursor: cursorSchema.optional(),
  /** Instances that have exited: this one at shutdown, or earlier processes of the same runner. */
  ended: z.array(idField).max(100).default([]),
  /** Instances whose heartbeat count has stopped rising, and which of their working tasks should fail. */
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
  /** The runner that sent the agent's previous heartbeat, if any. */
  previousRunner: z.string().optional(),
  others: z.array(z.object({ runner: z.string(), instance: z.string(), beats: z.int() })),
  /** The turns that the console lists as running on this runner, each with the `n` of its last report. */
  working: z.array(z.object({ taskId: z.string(), lease: z.string(), n: z.int() })),
});
export type Roster = z.infer<typeof rosterSchema>;

/** Identifies a sealed message by a hash of its sender and nonce, and by its block's time. */
const messageSchema = z.object({ id: z.string().regex(/^[0-9a-f]{32}$/), time: z.int().min(0) });
export type MessageRef = z.infer<typeof messageSchema>;

/** A message's one reply. `sealed` holds the state needed to finish delivery, sealed to the agent's key. */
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
  /** `interrupted`: another instance began the turn. `taken`: it is settled, or has another reply. */
  outcome: z.enum(["granted", "standby", "interrupted", "taken"]),
  /** For an interrupted turn: its reply if one is reserved, and otherwise the instance that began it. */
  reply: replySchema.optional(),
  begunBy: z.string().optional(),
  restoredAt: z.number().optional(),
});
export type StepOutcome = z.infer<typeof stepOutcomeSchema>;

/** `queuedBeforeRestore` is the queue time of a turn that a backup restored. It may have run since. */
export const offerSchema = turnSchema.extend({ queuedBeforeRestore: z.number().optional() });
export type Offer = z.infer<typeof offerSchema>;

/** `after` is the `n` of the turn's previous output report. The console uses it to detect lost output. */
export type LinkedReport = Report & { after?: number };

export const linksSchema = z.object({ reports: z.array(z.object({ after: z.int().optional() })) });
