import * as z from "zod";
import {
  type Dialect,
  type StoredTaskEvent,
  TASK_STATES,
  type TaskDirection,
  type TaskState,
} from "@/lib/a2a/task/events";
import { idField } from "@/lib/a2a/task/message";
import { LIMITS } from "@/lib/protocol/limits";

/** A row of the task monitor. Times are Unix milliseconds. */
export type TaskSummary = {
  id: string;
  agent: string;
  direction: TaskDirection;
  /** The sender's display name. For an outbound task, that is the agent. */
  caller: string;
  /** Who an outbound task was sent to. */
  peer: string | null;
  contextId: string;
  dialect: Dialect;
  state: TaskState;
  preview: string;
  flagged: boolean;
  detached: boolean;
  createdAt: number;
  endedAt: number | null;
};

export type ResultPage<T> = { rows: T[]; next?: string };

/** `unindexed` counts the tasks that a search skipped as not yet indexed. It is omitted if 0. */
export type SearchCoverage = { unindexed?: number };

const searchField = z.string().regex(/^\P{Cc}{0,200}$/u, "expected one line of up to 200 characters");

export const taskFilterSchema = z.object({
  state: z.enum(TASK_STATES).optional(),
  caller: idField.optional(),
  peer: idField.optional(),
  search: searchField.optional(),
  before: idField.optional(),
});
export type TaskFilter = z.infer<typeof taskFilterSchema>;

export type CountsByState = Partial<Record<TaskState, number>>;

/** Counts of the tasks that match a filter. */
export type TaskCounts = SearchCoverage & {
  /** By state. They ignore the filter's `state`, so each is the list's length with that state selected. */
  counts: CountsByState;
  /** How many of the tasks outlasted their caller's reply window. */
  outlasted: number;
  /** The reply window in seconds, or `null` unless all matching callers have the same one. */
  replyWindow: number | null;
};

export type AgentTaskCounts = {
  agent: string;
  /** True for a demo agent, of which the user sees only the local callers' tasks. */
  shared: boolean;
  enabled: boolean;
  runnerOnline: boolean;
  replyWindow: number;
  callers: { id: string; label: string; counts: CountsByState }[];
  peers: { name: string; counts: CountsByState }[];
};

export const MAX_CHARTED_TASKS = 1000;

/** One of the newest tasks, for the charts. */
export type TaskActivity = Pick<TaskSummary, "createdAt" | "endedAt" | "state">;

export type WebhookDelivery = { id: string; origin: string; failures: number; error: string | null } & {
  deliveredAt: number | null;
  dueAt: number | null;
};

export type TaskDetail = {
  task: TaskSummary;
  /** Only the events after the request's `after` cursor. */
  events: StoredTaskEvent[];
  deliveries: WebhookDelivery[];
  /** Whether the user may answer, retry or release the task. Otherwise they may only cancel it. */
  own: boolean;
  runnerOnline: boolean;
};

const textField = z.string().max(LIMITS.textBytes, "over the limit of 1 MiB");

export const operatorActionSchema = z.discriminatedUnion("action", [
  z.object({ action: z.enum(["answer", "ask"]), text: textField.regex(/\S/, "expected some text") }),
  z.object({ action: z.literal("reject"), text: textField.default("") }),
  z.object({ action: z.enum(["cancel", "retry", "release"]) }),
]);
export type OperatorAction = z.infer<typeof operatorActionSchema>;

export const auditFilterSchema = z.object({
  search: searchField.optional(),
  outcome: z.enum(["ok", "refused"]).optional(),
  before: idField.optional(),
});
export type AuditFilter = z.infer<typeof auditFilterSchema>;

export type AuditEntry = {
  id: string;
  at: number;
  agent: string;
  /** `local`, `operator`, `runner`, `unknown`, or a token's label, with `tokenSuffix` if that is shared. */
  actor: string;
  /** The token that was used, even a revoked one. */
  tokenId: string | null;
  /** The account that an operator or a runner was signed in with. */
  account: string | null;
  /** The caller's IP address. */
  address: string;
  action: string;
  outcome: "ok" | "refused";
  taskId: string | null;
  detail: string;
};
