import type {
  Activity,
  AgentStanding,
  Delivery,
  Page,
  TaskFilter,
  TaskSummary,
} from "@/lib/a2a/model/monitor";
import { isRunnerOnline } from "../a2a/endpoints";
import type { Host } from "../a2a/host";
import { callerLabels } from "../a2a/tokens";
import type { Database } from "../database";
import type { Tables } from "../tables";
import { type Task, taskOf } from "../tasks/task";
import { openWebhook, webhookRows } from "../tasks/webhooks";
import { containing, newestOf } from "./search";
import { type Sight, sees } from "./sight";

const PAGE_SIZE = 100;
const CHARTED_TASKS = 1000;

type Count = Tables["task_counts"];

const idsOf = (sights: Sight[]): string[] => sights.map(({ endpoint }) => endpoint.id);

async function seenCounts(db: Database, sights: Sight[]): Promise<Count[]> {
  if (sights.length === 0) return [];
  const rows = await db
    .selectFrom("task_counts")
    .selectAll()
    .where("endpoint_id", "in", idsOf(sights))
    .where("count", ">", 0)
    .execute();
  return rows.filter((row) =>
    sights.some((sight) => sight.endpoint.id === row.endpoint_id && sees(sight, row.caller)),
  );
}

export async function readStandings(
  { log: { db }, replyWindow }: Host,
  sights: Sight[],
): Promise<AgentStanding[]> {
  const [counts, labelOf] = await Promise.all([seenCounts(db, sights), callerLabels(db, idsOf(sights))]);
  return sights.map(({ endpoint, shared }) => {
    const own = counts.filter((row) => row.endpoint_id === endpoint.id);
    const countsOf = (id: string) =>
      Object.fromEntries(own.flatMap(({ caller, state, count }) => (caller === id ? [[state, count]] : [])));
    return {
      agent: endpoint.name,
      shared,
      enabled: endpoint.settings.enabled,
      runnerOnline: isRunnerOnline(endpoint),
      replyWindow: endpoint.settings.replyWindow ?? replyWindow,
      callers: [...new Set(own.map(({ caller }) => caller))].map((id) => ({
        id,
        label: labelOf(id),
        counts: countsOf(id),
      })),
    };
  });
}

/** One query for each agent and caller that has such tasks. Each walks an index from its newest end. */
async function queriesFor(
  db: Database,
  sights: Sight[],
  { state, caller, search, before }: TaskFilter,
  size: number,
) {
  const counts = (await seenCounts(db, sights)).filter(
    (row) => row.state === (state ?? row.state) && row.caller === (caller ?? row.caller),
  );
  return [...new Map(counts.map((row) => [`${row.endpoint_id} ${row.caller}`, row])).values()].map((row) => {
    let query = db
      .selectFrom("tasks")
      .where("endpoint_id", "=", row.endpoint_id)
      .where("caller", "=", row.caller);
    if (state) query = query.where("state", "=", state);
    if (before) query = query.where("id", "<", before);
    if (search?.trim()) query = query.where(containing(search, ["preview", "id", "context_id"]));
    return query.orderBy("id", "desc").limit(size + 1);
  });
}

export function summaryOf(task: Task, agent: string, caller: string): TaskSummary {
  const { id, contextId, dialect, preview, flagged, createdAt, life } = task;
  const detached = life.callerLeft !== null && life.callerLeft !== "at-once";
  return {
    id,
    agent,
    caller,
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
): Promise<Page<TaskSummary>> {
  const queries = await queriesFor(db, sights, filter, PAGE_SIZE);
  const { rows, next } = newestOf(
    await Promise.all(queries.map((query) => query.selectAll().execute())),
    PAGE_SIZE,
  );
  const labelOf = await callerLabels(db, idsOf(sights));
  const names = new Map(sights.map(({ endpoint }) => [endpoint.id, endpoint.name]));
  return {
    rows: rows.map((row) => summaryOf(taskOf(row), names.get(row.endpoint_id) ?? "", labelOf(row.caller))),
    next,
  };
}

export async function readActivity(db: Database, sights: Sight[], filter: TaskFilter): Promise<Activity[]> {
  const queries = await queriesFor(db, sights, filter, CHARTED_TASKS);
  const lists = queries.map((query) =>
    query.select(["id", "state", "created_at as createdAt", "ended_at as endedAt"]).execute(),
  );
  return newestOf(await Promise.all(lists), CHARTED_TASKS).rows.map(({ id: _, ...activity }) => activity);
}

/** Of a webhook's URL only the origin is shown, since its path may be a secret of the caller's. */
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
