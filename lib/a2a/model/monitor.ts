import * as z from "zod";
import { LIMITS } from "@/lib/protocol/limits";
import { type Dialect, type Direction, TASK_STATES, type TaskEvent, type TaskState } from "./events";
import { idField } from "./message";

/** A row of the monitor. Times are milliseconds since 1970. */
export type TaskSummary = {
  id: string;
  agent: string;
  direction: Direction;
  /** Who gave the task, as it is shown. For an outbound one, that is the agent. */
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

export type Page<T> = { rows: T[]; next?: string };

/** With a search, `unindexed` is how many tasks it could not look in yet. It is left out if there are none. */
export type Searched = { unindexed?: number };

const searchField = z.string().regex(/^\P{Cc}{0,200}$/u, "expected one line of up to 200 characters");

export const taskFilterSchema = z.object({
  state: z.enum(TASK_STATES).optional(),
  caller: idField.optional(),
  peer: idField.optional(),
  search: searchField.optional(),
  before: idField.optional(),
});
export type TaskFilter = z.infer<typeof taskFilterSchema>;

export type Counts = Partial<Record<TaskState, number>>;

/** The numbers of the tasks that a filter lets through. */
export type TaskCounts = Searched & {
  /** These leave out the filter's `state`, so each is the length of the list with that state chosen. */
  counts: Counts;
  /** The tasks whose caller waited until its reply window ended. */
  outlasted: number;
  /** In seconds, if all of the filter's callers have the same one. */
  replyWindow: number | null;
};

export type AgentStanding = {
  agent: string;
  /** It is a demo agent, and the user sees only its local callers' tasks. */
  shared: boolean;
  enabled: boolean;
  runnerOnline: boolean;
  replyWindow: number;
  callers: { id: string; label: string; counts: Counts }[];
  peers: { name: string; counts: Counts }[];
};

export const CHARTED_TASKS = 1000;

/** One of the newest tasks, for the charts. */
export type Activity = Pick<TaskSummary, "createdAt" | "endedAt" | "state">;

export type Delivery = { id: string; origin: string; failures: number; error: string | null } & {
  deliveredAt: number | null;
  dueAt: number | null;
};

export type TaskDetail = {
  task: TaskSummary;
  /** Those after the `after` that was asked for. */
  events: TaskEvent[];
  deliveries: Delivery[];
  /** The user may do more than cancel it. */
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
  /** A token's label, `local`, `operator`, `runner` or `unknown`. A label that others share has the token's mark. */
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
