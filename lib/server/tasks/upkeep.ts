import { sql } from "kysely";
import { v7 as uuid } from "uuid";
import type { Leaving } from "@/lib/a2a/model/events";
import { isShared } from "../database";
import { noteAlive, readSilence, SILENCE_MS } from "../instances";
import { wakeCall } from "../peers/calls";
import { removeFromIndex } from "../search/store";
import type { TaskLog } from "./task-log";

/** Small enough that a caller's write never waits long behind it. */
const AT_ONCE = 500;

/** No worker could report while the console was down or asleep. After a restart, no caller is still on the line. */
export function restartClocks(log: TaskLog, { callersLeft = true } = {}): Promise<unknown> {
  const left = callersLeft && { caller_left: sql<Leaving>`coalesce(caller_left, 'restart')` };
  return log.write(({ db, now }) =>
    db
      .updateTable("tasks")
      .set({ alive_at: now, ...left })
      .where("alive_at", "is not", null)
      .execute(),
  );
}

/**
 * Makes the job that fails overdue tasks. A long gap since it last ran means that the machine slept or the database
 * could not be written, and that time does not count. With several instances, only a gap in all of them does.
 */
export function deadlineKeeper(log: TaskLog, deadlineMs: number): () => Promise<void> {
  const shared = isShared(log.db);
  let ranAt = log.now();
  return async () => {
    // The machine may fall asleep in the middle of this, so all of it goes by one reading of the clock.
    const now = log.now();
    const gap = shared ? await readSilence(log.db, now) : now - ranAt;
    if (gap > Math.min(SILENCE_MS, deadlineMs / 2)) await restartClocks(log, { callersLeft: shared });
    if (shared) await noteAlive(log.db, now);
    await failOverdue(log, deadlineMs, now);
    ranAt = now;
  };
}

async function untilNoneLeft(round: () => Promise<number>): Promise<void> {
  while ((await round()) === AT_ONCE);
}

export function failOverdue(log: TaskLog, deadlineMs: number, now = log.now()): Promise<void> {
  return untilNoneLeft(() =>
    log.write(async (batch) => {
      const since = now - deadlineMs;
      // A task in the queue of a runner that is busy has only to wait.
      const attended = batch.db.selectFrom("endpoints").select("id").where("runner_seen_at", ">", since);
      const overdue = await batch.find(
        (query) =>
          query
            .where("alive_at", "<=", since)
            .where(({ or, eb }) => or([eb("state", "!=", "queued"), eb("endpoint_id", "not in", attended)]))
            .limit(AT_ONCE),
        { skipLocked: true },
      );
      for (const task of overdue) batch.change(task, (change) => change.expire(deadlineMs));
      return overdue.length;
    }),
  );
}

/** Cancels the tasks whose question has been open for `ms`, so that they too are deleted in time. */
export function endUnanswered(log: TaskLog, ms: number): Promise<void> {
  return untilNoneLeft(() =>
    log.write(async (batch) => {
      const asking = await batch.find(
        (query) =>
          query
            // A literal, so that the partial index is used.
            .where("state", "=", sql.lit("input-required" as const))
            .where("status_at", "<", Math.floor(batch.now - ms))
            .limit(AT_ONCE),
        { skipLocked: true },
      );
      for (const task of asking) {
        // A peer that asked is told.
        await wakeCall(batch, task.id);
        batch.change(task, (change) => change.cancel("console", "Its question was not answered in time."));
      }
      return asking.length;
    }),
  );
}

/** Deletes the tasks that ended, and the audit entries that were made, longer ago than `retentionMs`. */
export async function prune(log: TaskLog, retentionMs: number): Promise<void> {
  const cutoff = Math.max(0, Math.floor(log.now() - retentionMs));
  await untilNoneLeft(() =>
    log.write(async (batch) => {
      const old = await batch.find((query) => query.where("ended_at", "<", cutoff).limit(AT_ONCE), {
        skipLocked: true,
      });
      if (old.length === 0) return 0;
      const ids = old.map(({ id }) => id);
      await removeFromIndex(batch.db, ids);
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
