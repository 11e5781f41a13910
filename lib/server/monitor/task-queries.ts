import type { TaskState } from "@/lib/a2a/task/events";
import {
  type AgentTaskCounts,
  type CountsByState,
  MAX_CHARTED_TASKS,
  type ResultPage,
  type SearchCoverage,
  type TaskActivity,
  type TaskCounts,
  type TaskDetail,
  type TaskFilter,
  type TaskSummary,
  type WebhookDelivery,
} from "@/lib/api/monitor";
import { isRunnerOnline } from "../agents/endpoints";
import { loadCallerLabels, readAllTokens } from "../agents/tokens";
import type { AccessScope, VisibleTask } from "../auth/access-scope";
import type { Database } from "../db/database";
import type { Tables } from "../db/tables";
import { unsealEvents } from "../tasks/sealed-fields";
import { readTaskEvents, type StoredTask, taskFromRow } from "../tasks/task";
import { readWebhookRows, unsealWebhook } from "../tasks/webhooks";
import { TaskSelection } from "./selection";

const PAGE_SIZE = 100;

const endpointIdsOf = (scopes: AccessScope[]): string[] => scopes.map(({ endpoint }) => endpoint.id);

const distinct = <T>(values: T[]): T[] => [...new Set(values)];

function countByState(rows: { state: TaskState; count: number }[]): CountsByState {
  const counts: CountsByState = {};
  for (const { state, count } of rows) counts[state] = (counts[state] ?? 0) + count;
  return counts;
}

/** In this file, a `replyWindow` parameter is the console's default reply window. */
export async function readAgentTaskCounts(
  db: Database,
  scopes: AccessScope[],
  replyWindow: number,
): Promise<AgentTaskCounts[]> {
  const totals = await (await TaskSelection.open(db, scopes, {})).totals();
  const labelOf = await loadCallerLabels(db, endpointIdsOf(scopes));
  return scopes.map(({ endpoint, shared }) => {
    const own = totals.filter((row) => row.endpoint_id === endpoint.id);
    // The totals have no `direction`, but only an outbound task has a `peer`.
    const [inbound, outbound] = [own.filter(({ peer }) => !peer), own.filter(({ peer }) => peer)];
    return {
      agent: endpoint.name,
      shared,
      enabled: endpoint.settings.enabled,
      runnerOnline: isRunnerOnline(endpoint),
      offlineSince: isRunnerOnline(endpoint) ? undefined : endpoint.offlineAt,
      paused: endpoint.paused,
      replyWindow: endpoint.settings.replyWindow ?? replyWindow,
      callers: distinct(inbound.map(({ caller }) => caller)).map((id) => ({
        id,
        label: labelOf(id),
        counts: countByState(inbound.filter(({ caller }) => caller === id)),
      })),
      peers: distinct(outbound.map(({ peer }) => peer)).map((name) => ({
        name,
        counts: countByState(outbound.filter(({ peer }) => peer === name)),
      })),
    };
  });
}

function toTaskSummary(task: StoredTask, agent: string, caller: string): TaskSummary {
  const { id, direction, contextId, dialect, preview, flagged, createdAt, record } = task;
  const detached = record.callerLeft !== null && record.callerLeft !== "at-once";
  return {
    id,
    agent,
    direction,
    ...(direction === "outbound" ? { caller: agent, peer: task.peer } : { caller, peer: null }),
    contextId,
    dialect,
    preview,
    flagged,
    createdAt,
    detached,
    state: record.state,
    endedAt: record.endedAt,
  };
}

/** Newest first. */
export async function readTaskPage(
  selection: TaskSelection,
): Promise<ResultPage<TaskSummary> & SearchCoverage> {
  const { db, scopes } = selection;
  const { rows, next } = await selection.newest(PAGE_SIZE);
  const labelOf = await loadCallerLabels(db, endpointIdsOf(scopes));
  const names = new Map(scopes.map(({ endpoint }) => [endpoint.id, endpoint.name]));
  const summaries = rows.map((row) =>
    toTaskSummary(taskFromRow(row), names.get(row.endpoint_id) ?? "", labelOf(row.caller)),
  );
  return { rows: summaries, next, ...selection.indexStatus };
}

export async function readTaskActivity(selection: TaskSelection): Promise<TaskActivity[]> {
  const { rows } = await selection.newest(MAX_CHARTED_TASKS);
  return rows.map(({ state, created_at, ended_at }) => ({ state, createdAt: created_at, endedAt: ended_at }));
}

export async function readTaskCounts(
  db: Database,
  scopes: AccessScope[],
  { state, ...filter }: TaskFilter,
  replyWindow: number,
): Promise<TaskCounts> {
  const selection = await TaskSelection.open(db, scopes, filter);
  const isChosen = (row: { state: TaskState }) => row.state === (state ?? row.state);
  const rows = await selection.counts();
  const tokens = await readAllTokens(db, ...endpointIdsOf(scopes));
  const windows = (await selection.totals()).filter(isChosen).map(({ endpoint_id, caller, peer }) => {
    const ofToken = tokens.find(({ id }) => id === caller)?.reply_window_ms;
    const ofAgent = scopes.find(({ endpoint }) => endpoint.id === endpoint_id)?.endpoint.settings.replyWindow;
    return peer ? null : ofToken ? ofToken / 1000 : (ofAgent ?? replyWindow);
  });
  return {
    counts: countByState(rows),
    outlasted: rows.filter(isChosen).reduce((sum, row) => sum + row.outlasted, 0),
    replyWindow: distinct(windows).length === 1 ? (windows[0] ?? null) : null,
    ...selection.indexStatus,
  };
}

export async function readTaskDetail(
  { db, secret }: { db: Database; secret: string },
  { task, scope: { endpoint, shared } }: VisibleTask,
  after: number,
): Promise<TaskDetail> {
  const labelOf = await loadCallerLabels(db, [endpoint.id]);
  const events = await readTaskEvents(db, task.id, after);
  const webhooks = task.hasWebhooks ? await readWebhookRows(db, task.id) : [];
  return {
    task: toTaskSummary(task, endpoint.name, labelOf(task.caller)),
    // Only the owner may read the sealed fields.
    events: shared ? events : unsealEvents(secret, events),
    deliveries: webhooks.map((row) => toWebhookDelivery(secret, row)),
    own: !shared,
    runnerOnline: isRunnerOnline(endpoint),
  };
}

/** Only a webhook's origin is shown, because its path may contain a secret of the caller's. */
function toWebhookDelivery(secret: string, row: Tables["webhooks"]): WebhookDelivery {
  const url = unsealWebhook(secret, row)?.url;
  const { id, failures, error, delivered_at: deliveredAt, due_at: dueAt } = row;
  return { id, origin: url ? new URL(url).origin : "", failures, error, deliveredAt, dueAt };
}
