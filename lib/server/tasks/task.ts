import type { TaskRecord } from "@/lib/a2a/state-machine";
import type { Dialect, StoredTaskEvent, TaskDirection, TaskEvent } from "@/lib/a2a/task/events";
import { batchedRead } from "../db/batched-read";
import type { Database } from "../db/database";
import { preparedListQuery, preparedQuery } from "../db/prepared";
import type { Tables } from "../db/tables";

export type TaskMessageEvent = Extract<TaskEvent, { type: "message" }>;

/** The endpoint and caller that a task belongs to. No other caller can see the task. */
export type TaskScope = { endpointId: string; caller: string };

export type StoredTask = TaskScope & {
  id: string;
  direction: TaskDirection;
  /** The peer's name for an outbound task, or "" for an inbound one. */
  peer: string;
  contextId: string;
  dialect: Dialect;
  preview: string;
  createdAt: number;
  flagged: boolean;
  /** The caller's reply window ended before there was a reply. */
  outlasted: boolean;
  hasWebhooks: boolean;
  /** The caller's token is trusted, so the guards only flag. */
  trusted: boolean;
  /** The task's size on disk, which counts against its caller's quota. */
  bytes: number;
  record: TaskRecord;
};

type Row = Tables["tasks"];

export const taskFromRow = (row: Row): StoredTask => ({
  id: row.id,
  endpointId: row.endpoint_id,
  caller: row.caller,
  direction: row.direction,
  peer: row.peer,
  contextId: row.context_id,
  dialect: row.dialect,
  preview: row.preview,
  createdAt: row.created_at,
  flagged: row.flagged === 1,
  outlasted: row.outlasted === 1,
  hasWebhooks: row.has_webhooks === 1,
  trusted: row.trusted === 1,
  bytes: row.bytes,
  record: {
    state: row.state,
    seq: row.seq,
    turns: row.turns,
    statusAt: row.status_at,
    endedAt: row.ended_at,
    aliveAt: row.alive_at,
    offeredUntil: row.offered_until,
    callerLeft: row.caller_left,
    unread: row.unread === 1,
    lease: JSON.parse(row.hold),
  },
});

export const taskToRow = (task: StoredTask, record: TaskRecord): Row => ({
  id: task.id,
  endpoint_id: task.endpointId,
  caller: task.caller,
  direction: task.direction,
  peer: task.peer,
  context_id: task.contextId,
  dialect: task.dialect,
  preview: task.preview,
  created_at: task.createdAt,
  flagged: Number(task.flagged),
  outlasted: Number(task.outlasted),
  has_webhooks: Number(task.hasWebhooks),
  trusted: Number(task.trusted),
  bytes: task.bytes,
  state: record.state,
  seq: record.seq,
  turns: record.turns,
  status_at: record.statusAt,
  ended_at: record.endedAt,
  alive_at: record.aliveAt,
  offered_until: record.offeredUntil,
  caller_left: record.callerLeft,
  unread: Number(record.unread),
  hold: JSON.stringify(record.lease),
});

export const ownsTask = ({ endpointId, caller }: TaskScope, task: TaskScope): boolean =>
  task.endpointId === endpointId && task.caller === caller;

export const selectOwnedTasks = (db: Database, { endpointId, caller }: TaskScope) =>
  db.selectFrom("tasks").where("endpoint_id", "=", endpointId).where("caller", "=", caller);

/** Takes tasks from the start of the list until their sizes reach `maxBytes`. It takes at least one. */
export function takeTasksWithinBytes(rows: Row[], maxBytes: number): StoredTask[] {
  let bytes = 0;
  const taken = rows.filter((row) => {
    const fits = bytes < maxBytes;
    bytes += row.bytes;
    return fits;
  });
  return taken.map(taskFromRow);
}

export async function readTask(db: Database, id: string): Promise<StoredTask | undefined> {
  const row = await db.selectFrom("tasks").selectAll().where("id", "=", id).executeTakeFirst();
  return row && taskFromRow(row);
}

export async function readNewestInContext(
  db: Database,
  owner: TaskScope,
  contextId: string,
): Promise<StoredTask | undefined> {
  const row = await selectOwnedTasks(db, owner)
    .selectAll()
    .where("context_id", "=", contextId)
    .orderBy("id", "desc")
    .limit(1)
    .executeTakeFirst();
  return row && taskFromRow(row);
}

type EventRow = Pick<Tables["task_events"], "seq" | "at" | "body">;

const eventFromRow = ({ seq, at, body }: EventRow): StoredTaskEvent =>
  Object.assign(JSON.parse(body), { seq, at });

const eventsAfter = (db: Database, taskId: string, after: number) =>
  db
    .selectFrom("task_events")
    .select(["seq", "at", "body"])
    .where("task_id", "=", taskId)
    .where("seq", ">", after)
    .orderBy("seq");
const selectEventsAfter = preparedQuery(eventsAfter);

export async function readTaskEvents(
  db: Database,
  taskId: string,
  after = 0,
  limit?: number,
): Promise<StoredTaskEvent[]> {
  const rows = limit
    ? eventsAfter(db, taskId, after).limit(limit).execute()
    : selectEventsAfter(db, taskId, after);
  return (await rows).map(eventFromRow);
}

const selectEventsOfTasks = preparedListQuery((db, ids: string[]) =>
  db
    .selectFrom("task_events")
    .select(["task_id", "seq", "at", "body"])
    .where("task_id", "in", ids)
    .orderBy("task_id")
    .orderBy("seq"),
);

const readEventRows = batchedRead(selectEventsOfTasks, (row) => row.task_id);

/** Like `readTaskEvents`, but the callers whose tasks have settled together share one query. */
export const readEventsBatched = async (db: Database, taskId: string): Promise<StoredTaskEvent[]> =>
  (await readEventRows(db, taskId)).map(eventFromRow);

/** Returns each task's events, up to the `seq` that the task had when it was read. */
export async function readEventsOfTasks(db: Database, tasks: StoredTask[]): Promise<StoredTaskEvent[][]> {
  if (tasks.length === 0) return [];
  const found = new Map(tasks.map(({ id }): [string, StoredTaskEvent[]] => [id, []]));
  const rows = await selectEventsOfTasks(db, [...found.keys()]);
  for (const row of rows) found.get(row.task_id)?.push(eventFromRow(row));
  return tasks.map(({ id, record }) => found.get(id)?.slice(0, record.seq) ?? []);
}
