import { sql } from "kysely";
import { v7 as uuid } from "uuid";
import type { DetachReason } from "@/lib/a2a/task/events";
import { isPostgres } from "../db/dialect";
import { INSTANCE_TIMEOUT_MS, msSinceInstanceHeartbeat, recordInstanceHeartbeat } from "../db/instances";
import { removeFromSearchIndex } from "../search/store";
import { wakeOutboundTask } from "../tasks/outbound";
import type { TaskLog } from "../tasks/task-log";

/** Batches are small, so that a caller's write never waits long behind one. */
const BATCH_SIZE = 500;

/** Workers could not report during downtime, so deadlines restart. A restart also disconnects callers. */
export function resetDeadlines(log: TaskLog, { callersLeft = true } = {}): Promise<unknown> {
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
      await resetDeadlines(log, { callersLeft: shared });
    if (shared) await recordInstanceHeartbeat(log.db, now);
    await failOverdueTasks(log, deadlineMs, now);
    ranAt = now;
  };
}

async function repeatUntilDone(runBatch: () => Promise<number>): Promise<void> {
  while ((await runBatch()) === BATCH_SIZE);
}

export function failOverdueTasks(log: TaskLog, deadlineMs: number, now = log.now()): Promise<void> {
  return repeatUntilDone(() =>
    log.write(async (batch) => {
      const since = now - deadlineMs;
      // A queued task is not overdue while its runner is online but busy.
      const withRunner = batch.db.selectFrom("endpoints").select("id").where("runner_seen_at", ">", since);
      const overdue = await batch.find(
        (query) =>
          query
            .where("alive_at", "<=", since)
            .where(({ or, eb }) => or([eb("state", "!=", "queued"), eb("endpoint_id", "not in", withRunner)]))
            .limit(BATCH_SIZE),
        { skipLocked: true },
      );
      for (const task of overdue) batch.change(task, (change) => change.expire(deadlineMs));
      return overdue.length;
    }),
  );
}

/** Cancels the tasks that have waited `ms` for input, so that retention eventually deletes them too. */
export function cancelUnansweredTasks(log: TaskLog, ms: number): Promise<void> {
  return repeatUntilDone(() =>
    log.write(async (batch) => {
      const unanswered = await batch.find(
        (query) =>
          query
            // The partial index is used only with a literal, not a bound parameter.
            .where("state", "=", sql.lit("input-required" as const))
            .where("status_at", "<", Math.floor(batch.now - ms))
            .limit(BATCH_SIZE),
        { skipLocked: true },
      );
      for (const task of unanswered) {
        // For an outbound task, this forwards the cancel to the peer.
        await wakeOutboundTask(batch, task.id);
        batch.change(task, (change) => change.cancel("console", "Its question was not answered in time."));
      }
      return unanswered.length;
    }),
  );
}

/** Deletes ended tasks and audit entries that are older than `retentionMs`. */
export async function pruneExpired(log: TaskLog, retentionMs: number): Promise<void> {
  const cutoff = Math.max(0, Math.floor(log.now() - retentionMs));
  await repeatUntilDone(() =>
    log.write(async (batch) => {
      const old = await batch.find((query) => query.where("ended_at", "<", cutoff).limit(BATCH_SIZE), {
        skipLocked: true,
      });
      if (old.length === 0) return 0;
      const ids = old.map(({ id }) => id);
      await removeFromSearchIndex(batch.db, ids);
      for (const table of ["task_events", "webhooks", "calls"] as const)
        await batch.db.deleteFrom(table).where("task_id", "in", ids).execute();
      await batch.db.deleteFrom("tasks").where("id", "in", ids).execute();
      for (const task of old) batch.forget(task);
      return old.length;
    }),
  );
  const endpoints = log.db.selectFrom("endpoints").select("id");
  await log.db
    .deleteFrom("audit")
    .where("endpoint_id", "in", endpoints)
    .where("id", "<", uuid({ msecs: cutoff, seq: 0 }))
    .execute();
}
