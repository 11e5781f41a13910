// How the runners of one agent share its work. docs/runner.md describes the routes.
import * as z from "zod";
import { idField } from "@/lib/a2a/task/message";
import {
  claimRequestSchema,
  reportVerdictSchema,
  taskTurnSchema,
  workerReportSchema,
} from "@/lib/a2a/task/worker-protocol";
import { nameField } from "@/lib/protocol/fields";
import { agentRoute, route } from "./route";

/** The block after which an agent's sealed messages are answered, and that block's time in seconds. */
export const messageCursorSchema = z.object({ block: z.int().min(0), time: z.int().min(0) });
export type MessageCursor = z.infer<typeof messageCursorSchema>;

/** Compares by time first, because restoring a backup rewinds block numbers but never the clock. */
export const compareCursors = (a: MessageCursor, b: MessageCursor): number =>
  a.time - b.time || a.block - b.block;

const heartbeatSchema = z.object({
  /** The runner's name, which survives a restart. */
  runner: idField,
  /** The id of this process. */
  instance: idField,
  /** Whether it wants the lease on the agent's sealed messages. */
  wantsLease: z.boolean(),
  /** The runner's cursor in the sealed messages. The console keeps the furthest one that it receives. */
  cursor: messageCursorSchema.optional(),
  /** Instances that have exited: this one at shutdown, or earlier processes of the same runner. */
  ended: z.array(idField).max(100).default([]),
  /** Instances whose heartbeat count has stopped rising, and which of their working tasks should fail. */
  silent: z
    .array(z.object({ instance: idField, beats: z.int(), fail: z.enum(["none", "blocking", "all"]) }))
    .max(100)
    .default([]),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

const runnerRosterSchema = z.object({
  /** The console's clock. */
  now: z.number(),
  /** When the console was last restored from a backup. */
  restoredAt: z.number().optional(),
  hasLease: z.boolean(),
  /** The owner has paused the agent, so no turn may begin. */
  paused: z.boolean().optional(),
  /** Whether tasks are waiting, in case the runner has missed their event. */
  hasQueued: z.boolean().optional(),
  cursor: messageCursorSchema.optional(),
  /** The runner that sent the agent's previous heartbeat, if any. */
  previousRunner: z.string().optional(),
  others: z.array(z.object({ runner: z.string(), instance: z.string(), beats: z.int() })),
  /** The turns that the console lists as running on this runner, each with the `n` of its last report. */
  working: z.array(z.object({ taskId: z.string(), lease: z.string(), n: z.int() })),
});
export type RunnerRoster = z.infer<typeof runnerRosterSchema>;

/** Identifies a sealed message by a hash of its sender and nonce, and by its block's time. */
const messageRefSchema = z.object({ id: z.string().regex(/^[0-9a-f]{32}$/), time: z.int().min(0) });
export type MessageRef = z.infer<typeof messageRefSchema>;

/** A message's one reply. `sealed` holds the state needed to finish delivery, sealed to the agent's key. */
const reservedReplySchema = z.object({
  id: idField,
  sealed: z.object({ nonce: z.string().max(100), ciphertext: z.string().max(8000) }),
});
export type ReservedReply = z.infer<typeof reservedReplySchema>;

export const MAX_SETTLE_BATCH = 500;
export const MAX_HEARTBEAT_BATCH = 200;

const messageStepSchema = z.discriminatedUnion("step", [
  z.object({ step: z.literal("claim"), instance: idField, message: messageRefSchema }),
  z.object({ step: z.literal("reply"), message: messageRefSchema, reply: reservedReplySchema }),
  /** Returns the message's reply if one is reserved, and changes nothing. */
  z.object({ step: z.literal("read"), message: messageRefSchema }),
  /** These messages need no reply. */
  z.object({ step: z.literal("settle"), messages: z.array(messageRefSchema).min(1).max(MAX_SETTLE_BATCH) }),
]);
export type MessageStep = z.infer<typeof messageStepSchema>;

const messageStepOutcomeSchema = z.object({
  /** `interrupted`: another instance began the turn. `taken`: it is settled, or has another reply. */
  outcome: z.enum(["granted", "standby", "interrupted", "taken"]),
  /** For an interrupted turn: its reply if one is reserved, and otherwise the instance that began it. */
  reply: reservedReplySchema.optional(),
  begunBy: z.string().optional(),
  restoredAt: z.number().optional(),
});
export type MessageStepOutcome = z.infer<typeof messageStepOutcomeSchema>;

/** `queuedBeforeRestore` is the queue time of a turn that a backup restored. It may have run since. */
const turnOfferSchema = taskTurnSchema.extend({ queuedBeforeRestore: z.number().optional() });
export type TurnOffer = z.infer<typeof turnOfferSchema>;

/** `after` is the `n` of the turn's previous output report. The console uses it to detect lost output. */
const linkedReportSchema = workerReportSchema.extend({ after: z.int().optional() });
export type LinkedReport = z.infer<typeof linkedReportSchema>;

export const runnerApi = {
  /** Long-polls for queued tasks. `enabled` says whether the agent's endpoint is on. */
  claim: agentRoute("POST", "work/claim", {
    body: claimRequestSchema,
    response: z.object({ turns: z.array(turnOfferSchema), enabled: z.boolean() }),
    fastPath: true,
  }),
  report: agentRoute("POST", "work/report", {
    body: z.object({ reports: z.array(linkedReportSchema).max(1000) }),
    response: z.object({ verdicts: z.array(reportVerdictSchema) }),
    fastPath: true,
  }),
  heartbeat: agentRoute("POST", "work/heartbeat", {
    body: heartbeatSchema,
    response: runnerRosterSchema,
    fastPath: true,
  }),
  /** Several agents' heartbeats. The roster is `null` for one that the session may not send. */
  heartbeats: route("POST", "/api/heartbeats", {
    body: z.object({
      heartbeats: z.array(z.object({ name: nameField, heartbeat: heartbeatSchema })).max(MAX_HEARTBEAT_BATCH),
    }),
    response: z.object({ rosters: z.array(runnerRosterSchema.nullable()) }),
    fastPath: true,
  }),
  messageStep: agentRoute("POST", "work/messages", {
    body: messageStepSchema,
    response: messageStepOutcomeSchema,
    fastPath: true,
  }),
};
