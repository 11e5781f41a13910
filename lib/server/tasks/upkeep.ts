import { sql } from "kysely";
import { v7 as uuid } from "uuid";
import { noteAlive, readSilence, SILENCE_MS } from "../instances";
import type { TaskLog } from "./task-log";

/** Small enough that a caller's write never waits long behind it. */
const AT_ONCE = 500;

/** No worker could report while the console was down, and no caller is still on the line. */
export function restartClocks(log: TaskLog): Promise<unknown> {
  return log.write(({ db, now }) =>
    db
      .updateTable("tasks")
      .set({ alive_at: now, caller_left: sql`coalesce(caller_left, 'restart')` })
      .where("alive_at", "is not", null)
      .execute(),
  );
}

/** With several instances, one that starts ends no outage. A silence of them all, or of the database, does. */
export async function restartClocksAfterSilence(log: TaskLog, deadlineMs: number): Promise<void> {
  if ((await readSilence(log.db, log.now())) > Math.min(SILENCE_MS, deadlineMs / 2)) await restartClocks(log);
  await noteAlive(log.db, log.now());
}

async function untilNoneLeft(round: () => Promise<number>): Promise<void> {
  while ((await round()) === AT_ONCE);
}

export function failOverdue(log: TaskLog, deadlineMs: number): Promise<void> {
  return untilNoneLeft(() =>
    log.write(async (batch) => {
      const since = batch.now - deadlineMs;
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
