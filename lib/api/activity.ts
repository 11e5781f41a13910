// The records of turns. The console knows only whose turn each was, and when. Times are Unix milliseconds.
import * as z from "zod";
import { sealedSchema } from "@/lib/protocol/box";
import { agentsQuery } from "./monitor";
import { agentRoute, route } from "./route";

export const MAX_TURNS_PER_SYNC = 200;
export const MAX_OPEN_TURNS = 2000;
export const MAX_TURNS_PER_PAGE = 500;
export const MAX_SUBJECTS = 100;

const turnIdField = z.string().regex(/^[\w.-]{1,64}$/);
const timeField = z.int().min(0);
const sealedUpTo = (length: number) => sealedSchema.extend({ ciphertext: z.string().max(length) });

const turnWriteSchema = z.object({
  id: turnIdField,
  /** The same for all the turns that one message or one task starts. */
  subject: turnIdField,
  /** A write replaces only a lower version. */
  version: z.int().min(0),
  startedAt: timeField,
  endedAt: timeField.optional(),
  summary: sealedUpTo(1_000_000),
  detail: sealedUpTo(4_000_000),
});
export type TurnWrite = z.infer<typeof turnWriteSchema>;

const alertSchema = z.object({
  kind: z.enum(["failed", "approval", "budget"]),
  turn: turnIdField.optional(),
});
export type Alert = z.infer<typeof alertSchema>;

const usageRowSchema = z.object({ runner: turnIdField, sealed: sealedUpTo(20_000) });
const decisionRowSchema = z.object({ id: z.uuid(), sealed: sealedUpTo(2000) });
export type DecisionRow = z.infer<typeof decisionRowSchema>;

const syncSchema = z.object({
  turns: z.array(turnWriteSchema).max(MAX_TURNS_PER_SYNC),
  /** The turns that are still open in this runner. One that goes unnamed for long counts as interrupted. */
  alive: z.array(turnIdField).max(MAX_OPEN_TURNS),
  usage: usageRowSchema.optional(),
  alerts: z.array(alertSchema).max(100),
  /** The decisions that have been carried out. */
  handled: z.array(z.uuid()).max(1000),
});
export type ActivitySync = z.infer<typeof syncSchema>;

const storedTurnSchema = z.object({
  agent: z.string(),
  id: z.string(),
  summary: sealedSchema,
  detail: sealedSchema.optional(),
  /** For an open turn whose runner has gone silent: when it was last heard from. */
  silentSince: z.number().optional(),
});
export type StoredTurn = z.infer<typeof storedTurnSchema>;

const turns = z.array(storedTurnSchema);
const queryNumber = z.coerce.number<number>().pipe(z.int().min(0));

export const activityApi = {
  sync: agentRoute("POST", "work/activity", {
    body: syncSchema,
    response: z.object({
      decisions: z.array(decisionRowSchema),
      usage: z.array(usageRowSchema),
      wantsAlerts: z.boolean(),
    }),
    fastPath: true,
  }),
  decide: agentRoute("POST", "decisions", { body: decisionRowSchema, response: z.object({}) }),
  /** Newest first. With `changedSince`, only the records that have been written since then. */
  list: route("GET", "/api/activity", {
    query: agentsQuery.extend({
      before: z
        .string()
        .regex(/^\d{1,15} [\w.-]{1,64}$/)
        .optional(),
      changedSince: queryNumber.optional(),
      limit: queryNumber.pipe(z.int().min(1).max(MAX_TURNS_PER_PAGE)).default(100),
    }),
    response: z.object({ turns, next: z.string().optional(), now: z.number() }),
  }),
  /** The open turns, and what each runner has used. */
  current: route("GET", "/api/activity/current", {
    query: agentsQuery,
    response: z.object({ turns, usage: z.array(z.object({ agent: z.string(), sealed: sealedSchema })) }),
  }),
  /** It is a POST, because the subjects do not fit in a URL. */
  bySubject: route("POST", "/api/activity/subjects", {
    query: agentsQuery,
    body: z.object({ subjects: z.array(turnIdField).max(MAX_SUBJECTS), withDetail: z.boolean() }),
    response: z.object({ turns }),
  }),
};
