import type { TaskState } from "@/lib/a2a/model/events";
import {
  type Activity,
  type AgentStanding,
  CHARTED_TASKS,
  type Counts,
  type Delivery,
  type Page,
  type Searched,
  type TaskCounts,
  type TaskFilter,
  type TaskSummary,
} from "@/lib/a2a/model/monitor";
import { isRunnerOnline } from "../a2a/endpoints";
import { callerLabels, tokensOfAll } from "../a2a/tokens";
import type { Database } from "../database";
import { type Task, taskOf } from "../tasks/task";
import { openWebhook, webhookRows } from "../tasks/webhooks";
import { TaskSelection } from "./selection";
import type { Sight } from "./sight";

const PAGE_SIZE = 100;

const idsOf = (sights: Sight[]): string[] => sights.map(({ endpoint }) => endpoint.id);

const distinct = <T>(values: T[]): T[] => [...new Set(values)];

function byState(rows: { state: TaskState; count: number }[]): Counts {
  const counts: Counts = {};
  for (const { state, count } of rows) counts[state] = (counts[state] ?? 0) + count;
  return counts;
}

/** In this file, a `replyWindow` parameter is the console's default reply window. */
export async function readStandings(
  db: Database,
  sights: Sight[],
  replyWindow: number,
): Promise<AgentStanding[]> {
  const totals = await (await TaskSelection.open(db, sights, {})).totals();
  const labelOf = await callerLabels(db, idsOf(sights));
  return sights.map(({ endpoint, shared }) => {
    const own = totals.filter((row) => row.endpoint_id === endpoint.id);
    const [inbound, outbound] = [own.filter(({ peer }) => !peer), own.filter(({ peer }) => peer)];
    return {
      agent: endpoint.name,
      shared,
      enabled: endpoint.settings.enabled,
      runnerOnline: isRunnerOnline(endpoint),
      replyWindow: endpoint.settings.replyWindow ?? replyWindow,
      callers: distinct(inbound.map(({ caller }) => caller)).map((id) => ({
        id,
        label: labelOf(id),
        counts: byState(inbound.filter(({ caller }) => caller === id)),
      })),
      peers: distinct(outbound.map(({ peer }) => peer)).map((name) => ({
        name,
        counts: byState(outbound.filter(({ peer }) => peer === name)),
      })),
    };
  });
}

export function summaryOf(task: Task, agent: string, caller: string): TaskSummary {
  const { id, direction, contextId, dialect, preview, flagged, createdAt, life } = task;
  const detached = life.callerLeft !== null && life.callerLeft !== "at-once";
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
    state: life.state,
    endedAt: life.endedAt,
  };
}

/** Newest first. */
export async function readTaskPage(
  db: Database,
  sights: Sight[],
  filter: TaskFilter,
): Promise<Page<TaskSummary> & Searched> {
  const selection = await TaskSelection.open(db, sights, filter);
  const { rows, next } = await selection.newest(PAGE_SIZE);
  const labelOf = await callerLabels(db, idsOf(sights));
  const names = new Map(sights.map(({ endpoint }) => [endpoint.id, endpoint.name]));
  return {
    rows: rows.map((row) => summaryOf(taskOf(row), names.get(row.endpoint_id) ?? "", labelOf(row.caller))),
    next,
    ...selection.searched,
  };
}

export async function readActivity(db: Database, sights: Sight[], filter: TaskFilter): Promise<Activity[]> {
  const { rows } = await (await TaskSelection.open(db, sights, filter)).newest(CHARTED_TASKS);
  return rows.map(({ state, created_at, ended_at }) => ({ state, createdAt: created_at, endedAt: ended_at }));
}

export async function readUnfinished(
  db: Database,
  sights: Sight[],
  filter: TaskFilter,
): Promise<{ ids: string[] } & Searched> {
  const selection = await TaskSelection.open(db, sights, filter);
  return { ids: await selection.unfinished(), ...selection.searched };
}

export async function readCounts(
  db: Database,
  sights: Sight[],
  { state, ...filter }: TaskFilter,
  replyWindow: number,
): Promise<TaskCounts> {
  const selection = await TaskSelection.open(db, sights, filter);
  const isChosen = (row: { state: TaskState }) => row.state === (state ?? row.state);
  const rows = await selection.counts();
  const tokens = await tokensOfAll(db, idsOf(sights));
  const windows = (await selection.totals()).filter(isChosen).map(({ endpoint_id, caller, peer }) => {
    const ofToken = tokens.find(({ id }) => id === caller)?.reply_window_ms;
    const ofAgent = sights.find(({ endpoint }) => endpoint.id === endpoint_id)?.endpoint.settings.replyWindow;
    return peer ? null : ofToken ? ofToken / 1000 : (ofAgent ?? replyWindow);
  });
  return {
    counts: byState(rows),
    outlasted: rows.filter(isChosen).reduce((sum, row) => sum + row.outlasted, 0),
    replyWindow: distinct(windows).length === 1 ? (windows[0] ?? null) : null,
    ...selection.searched,
  };
}

/** Only a webhook's origin is shown, because its path may contain a secret of the caller's. */
export async function readDeliveries(db: Database, secret: string, task: Task): Promise<Delivery[]> {
  return (task.hasWebhooks ? await webhookRows(db, task.id) : []).map((row) => {
    const url = openWebhook(secret, row)?.url;
    const { id, failures, error } = row;
    return {
      id,
      origin: url ? new URL(url).origin : "",
      failures,
      error,
      deliveredAt: row.delivered_at,
      dueAt: row.due_at,
    };
  });
}
