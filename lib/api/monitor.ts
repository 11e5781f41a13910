// The task monitor and the audit log. Times are Unix milliseconds.

import * as z from "zod";
import { dialectField, storedTaskEventSchema, TASK_DIRECTIONS, taskStateField } from "@/lib/a2a/task/events";
import { idField } from "@/lib/a2a/task/message";
import { nameField } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { filePartsField } from "./peers";
import { route } from "./route";

export const MAX_CHARTED_TASKS = 1000;
export const MAX_CANCEL_BATCH = 1000;

export type ResultPage<T> = { rows: T[]; next?: string };
const pageOf = <Row extends z.ZodType>(row: Row) =>
  z.object({ rows: z.array(row), next: z.string().optional() });

/** The agents to report on. Those that the session may not see are skipped. */
export const agentsQuery = z.object({
  agent: z
    .union([z.string().transform((name) => [name]), z.array(z.string())])
    .pipe(z.array(z.string()).max(300, "over the limit of 300 agents"))
    .pipe(z.array(nameField))
    .default([]),
});

const searchFilterSchema = z.object({
  search: z
    .string()
    .regex(/^\P{Cc}{0,200}$/u, "expected one line of up to 200 characters")
    .optional(),
  before: idField.optional(),
});

const taskFilterSchema = searchFilterSchema.extend({
  state: taskStateField.optional(),
  caller: idField.optional(),
  peer: idField.optional(),
});
export type TaskFilter = z.infer<typeof taskFilterSchema>;

const taskSummarySchema = z.object({
  id: z.string(),
  agent: z.string(),
  direction: z.enum(TASK_DIRECTIONS),
  /** The sender's display name. For an outbound task, that is the agent. */
  caller: z.string(),
  /** Who an outbound task was sent to. */
  peer: z.string().nullable(),
  contextId: z.string(),
  dialect: dialectField,
  state: taskStateField,
  preview: z.string(),
  flagged: z.boolean(),
  detached: z.boolean(),
  createdAt: z.number(),
  endedAt: z.number().nullable(),
});
export type TaskSummary = z.infer<typeof taskSummarySchema>;

const taskActivitySchema = taskSummarySchema.pick({ createdAt: true, endedAt: true, state: true });
export type TaskActivity = z.infer<typeof taskActivitySchema>;

/** `unindexed` counts the tasks that a search skipped as not yet indexed. It is omitted if 0. */
const coverageSchema = z.object({ unindexed: z.number().optional() });
export type SearchCoverage = z.infer<typeof coverageSchema>;

const countsField = z.partialRecord(taskStateField, z.number());
export type CountsByState = z.infer<typeof countsField>;

const taskCountsSchema = coverageSchema.extend({
  /** They ignore the filter's `state`, so each is the list's length with that state selected. */
  counts: countsField,
  /** How many of the tasks outlasted their caller's reply window. */
  outlasted: z.number(),
  /** The reply window in seconds, or `null` unless all matching callers have the same one. */
  replyWindow: z.number().nullable(),
});
export type TaskCounts = z.infer<typeof taskCountsSchema>;

const agentTaskCountsSchema = z.object({
  agent: z.string(),
  /** True for a demo agent, of which the user sees only the local callers' tasks. */
  shared: z.boolean(),
  enabled: z.boolean(),
  runnerOnline: z.boolean(),
  /** When its last runner went away, unless one is online or it has never had one. */
  offlineSince: z.number().optional(),
  paused: z.boolean(),
  replyWindow: z.number(),
  callers: z.array(z.object({ id: z.string(), label: z.string(), counts: countsField })),
  peers: z.array(z.object({ name: z.string(), counts: countsField })),
});
export type AgentTaskCounts = z.infer<typeof agentTaskCountsSchema>;

const webhookDeliverySchema = z.object({
  id: z.string(),
  origin: z.string(),
  failures: z.number(),
  error: z.string().nullable(),
  deliveredAt: z.number().nullable(),
  dueAt: z.number().nullable(),
});
export type WebhookDelivery = z.infer<typeof webhookDeliverySchema>;

const taskDetailSchema = z.object({
  task: taskSummarySchema,
  /** Only the events after the request's `after` cursor. */
  events: z.array(storedTaskEventSchema),
  deliveries: z.array(webhookDeliverySchema),
  /** Whether the user may answer, retry or release the task. Otherwise they may only cancel it. */
  own: z.boolean(),
  runnerOnline: z.boolean(),
});
export type TaskDetail = z.infer<typeof taskDetailSchema>;

const textField = z.string().max(LIMITS.textBytes, "over the limit of 1 MiB");

const operatorActionSchema = z.discriminatedUnion("action", [
  z.object({
    action: z.enum(["answer", "ask"]),
    text: textField.regex(/\S/, "expected some text"),
    files: filePartsField,
  }),
  z.object({ action: z.literal("reject"), text: textField.default("") }),
  z.object({ action: z.enum(["cancel", "retry", "release"]) }),
]);
export type OperatorAction = z.infer<typeof operatorActionSchema>;

const taskQuery = agentsQuery.extend(taskFilterSchema.shape);
const taskParams = z.object({ id: idField });

export const tasksApi = {
  list: route("GET", "/api/tasks", {
    query: taskQuery,
    response: pageOf(taskSummarySchema).extend(coverageSchema.shape),
  }),
  counts: route("GET", "/api/tasks/counts", { query: taskQuery, response: taskCountsSchema }),
  /** The newest `MAX_CHARTED_TASKS` tasks, for the charts. */
  activity: route("GET", "/api/tasks/activity", { query: taskQuery, response: z.array(taskActivitySchema) }),
  unfinished: route("GET", "/api/tasks/unfinished", {
    query: taskQuery,
    response: coverageSchema.extend({ ids: z.array(z.string()) }),
  }),
  countsByAgent: route("GET", "/api/tasks/standings", {
    query: agentsQuery,
    response: z.array(agentTaskCountsSchema),
  }),
  read: route("GET", "/api/tasks/[id]", {
    params: taskParams,
    query: z.object({ after: z.coerce.number<number>().pipe(z.int32().min(0)).default(0) }),
    response: taskDetailSchema,
  }),
  act: route("POST", "/api/tasks/[id]", {
    params: taskParams,
    body: operatorActionSchema,
    response: taskParams,
  }),
  cancel: route("POST", "/api/tasks/cancel", {
    body: z.object({ ids: z.array(idField).max(MAX_CANCEL_BATCH, "over the limit of 1,000 tasks") }),
    response: z.object({ canceled: z.array(z.string()) }),
  }),
};

export const AUDIT_OUTCOMES = ["ok", "refused"] as const;

const auditFilterSchema = searchFilterSchema.extend({ outcome: z.enum(AUDIT_OUTCOMES).optional() });
export type AuditFilter = z.infer<typeof auditFilterSchema>;

const auditEntrySchema = z.object({
  id: z.string(),
  at: z.number(),
  agent: z.string(),
  /** `local`, `operator`, `runner`, `unknown`, or a token's label, with `tokenSuffix` if that is shared. */
  actor: z.string(),
  /** The token that was used, even a revoked one. */
  tokenId: z.string().nullable(),
  /** The account that an operator or a runner was signed in with. */
  account: z.string().nullable(),
  /** The caller's IP address. */
  address: z.string(),
  action: z.string(),
  outcome: z.enum(AUDIT_OUTCOMES),
  taskId: z.string().nullable(),
  detail: z.string(),
});
export type AuditEntry = z.infer<typeof auditEntrySchema>;

const auditQuery = agentsQuery.extend(auditFilterSchema.shape);

export const auditApi = {
  list: route("GET", "/api/audit", { query: auditQuery, response: pageOf(auditEntrySchema) }),
  /** Streams every matching entry as JSON Lines. */
  export: route("GET", "/api/audit/export", { query: auditQuery }),
};
