import { sql } from "kysely";
import { v7 as uuid } from "uuid";
import type { DetachReason } from "@/lib/a2a/task/events";
import { isPostgres } from "../db/dialect";
import { INSTANCE_TIMEOUT_MS, msSinceInstanceHeartbeat, recordInstanceHeartbeat } from "../db/instances";
import { removeFromSearchIndex } from "../search/store";
import type { TaskBatch } from "../tasks/batch";
import type { TaskQueryBuilder } from "../tasks/batch-queries";
import { wakeOutboundTask } from "../tasks/outbound";
import type { StoredTask } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";

/** Batches are small, so that a caller's write never waits long behind one. */
const BATCH_SIZE = 500;

/** Workers could not report during downtime, so deadlines restart. A restart also disconnects callers. */
export function resetTaskDeadlines(log: TaskLog, { callersLeft = true } = {}): Promise<unknown> {
  const left = callersLeft && { caller_left: sql<DetachReason>`coalesce(caller_left, 'restart')` };
  return log.write(({ db, now }) =>
    db
      .updateTable("tasks")
      .set({ alive_at: now, ...left })
      .where("alive_at", "is not", null)
      .execute(),
  );
}

/**
 * Creates the job that fails overdue tasks. A long gap between runs means that the machine slept or the
 * database was unwritable, so deadlines restart. With several instances, only a gap in all of them counts.
 */
export function createDeadlineJob(log: TaskLog, deadlineMs: number): () => Promise<void> {
  const shared = isPostgres(log.db);
  let ranAt = log.now();
  return async () => {
    // The clock is read once, because the machine may go to sleep in the middle of this run.
    const now = log.now();
    const gap = shared ? await msSinceInstanceHeartbeat(log.db, now) : now - ranAt;
    if (gap > Math.min(INSTANCE_TIMEOUT_MS, deadlineMs / 2))
      await resetTaskDeadlines(log, { callersLeft: shared });
    if (shared) await recordInstanceHeartbeat(log.db, now);
    await failOverdueTasks(log, deadlineMs, now);
    ranAt = now;
  };
}

/** Applies `work` to all the tasks that a query finds, except those that another instance has locked. */
async function sweepTasks(
  log: TaskLog,
  narrow: (query: TaskQueryBuilder) => TaskQueryBuilder,
  work: (batch: TaskBatch, tasks: StoredTask[]) => void | Promise<void>,
): Promise<void> {
  async function sweepBatch(batch: TaskBatch): Promise<number> {
    const tasks = await batch.find((query) => narrow(query).limit(BATCH_SIZE), { skipLocked: true });
    if (tasks.length > 0) await work(batch, tasks);
    return tasks.length;
  }
  while ((await log.write(sweepBatch)) === BATCH_SIZE);
}

export function failOverdueTasks(log: TaskLog, deadlineMs: number, now = log.now()): Promise<void> {
  const since = now - deadlineMs;
  // A queued task is not overdue while its runner is online but busy, or its agent is paused.
  const withRunner = log.db
    .selectFrom("endpoints")
    .select("id")
    .where(({ or, eb }) => or([eb("runner_seen_at", ">", since), eb("paused", "=", 1)]));
  const overdue = (query: TaskQueryBuilder) =>
    query
      .where("alive_at", "<=", since)
      .where(({ or, eb }) => or([eb("state", "!=", "queued"), eb("endpoint_id", "not in", withRunner)]));
  return sweepTasks(log, overdue, (batch, tasks) => {
    for (const task of tasks) batch.change(task, (machine) => machine.expire(deadlineMs));
  });
}

/** Cancels the tasks that have waited `ms` for input, so that retention eventually deletes them too. */
export function cancelUnansweredTasks(log: TaskLog, ms: number): Promise<void> {
  const cutoff = Math.floor(log.now() - ms);
  // The partial index is used only with a literal, not a bound parameter.
  const unanswered = (query: TaskQueryBuilder) =>
    query.where("state", "=", sql.lit("input-required" as const)).where("status_at", "<", cutoff);
  return sweepTasks(log, unanswered, async (batch, tasks) => {
    for (const task of tasks) {
      // For an outbound task, this forwards the cancel to the peer.
      await wakeOutboundTask(batch, task.id);
      batch.change(task, (machine) => machine.cancel("console", "Its question was not answered in time."));
    }
  });
}

/** Deletes ended tasks and audit entries that are older than `retentionMs`. */
export async function pruneExpired(log: TaskLog, retentionMs: number): Promise<void> {
  const cutoff = Math.max(0, Math.floor(log.now() - retentionMs));
  const expired = (query: TaskQueryBuilder) => query.where("ended_at", "<", cutoff);
  await sweepTasks(log, expired, async (batch, tasks) => {
    const ids = tasks.map(({ id }) => id);
    await removeFromSearchIndex(batch.db, ids);
    for (const table of ["task_events", "webhooks", "calls"] as const)
      await batch.db.deleteFrom(table).where("task_id", "in", ids).execute();
    await batch.db.deleteFrom("tasks").where("id", "in", ids).execute();
    for (const task of tasks) batch.forget(task);
  });
  const endpoints = log.db.selectFrom("endpoints").select("id");
  await log.db
    .deleteFrom("audit")
    .where("endpoint_id", "in", endpoints)
    .where("id", "<", uuid({ msecs: cutoff, seq: 0 }))
    .execute();
}
