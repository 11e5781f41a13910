import { sql } from "kysely";
import { compareCursors, type Heartbeat, type MessageCursor, type RunnerRoster } from "@/lib/api/runners";
import type { Database } from "../db/database";
import { inTransaction } from "../db/transaction";
import type { TaskLog } from "../tasks/task-log";
import { failRunnerTurns, readWorkingTasks } from "./turn-recovery";

const MAX_INSTANCES = 100;

export const selectInboxLease = (db: Database, endpointId: string) =>
  db.selectFrom("inbox_leases").selectAll().where("endpoint_id", "=", endpointId);

/**
 * Records a runner's heartbeat, and grants it the lease on sealed messages if that is free. A lease never
 * expires by time: another runner ends it after seeing the holder's heartbeat count stall over several of its
 * own heartbeats. So neither a sleeping machine nor console downtime takes a lease away.
 */
export async function handleHeartbeat(
  log: TaskLog,
  endpointId: string,
  { runner, instance, wantsLease, ended, silent, cursor }: Heartbeat,
): Promise<Omit<RunnerRoster, "restoredAt">> {
  const { db } = log;
  const now = log.now();
  await db
    .insertInto("runners")
    .values({ endpoint_id: endpointId, instance, runner, beats: 1, seen_at: now })
    .onConflict((conflict) =>
      conflict
        .columns(["endpoint_id", "instance"])
        .doUpdateSet({ runner, beats: sql`runners.beats + 1`, seen_at: now }),
    )
    .execute();
  const previous = await selectInboxLease(db, endpointId).executeTakeFirst();
  if (previous?.last_runner !== runner)
    await db
      .insertInto("inbox_leases")
      .values({ endpoint_id: endpointId, last_runner: runner })
      .onConflict((conflict) => conflict.column("endpoint_id").doUpdateSet({ last_runner: runner }))
      .execute();

  const rows = await db
    .selectFrom("runners")
    .selectAll()
    .where("endpoint_id", "=", endpointId)
    .orderBy("seen_at", "desc")
    .execute();
  const removed = new Set([...ended, ...rows.slice(MAX_INSTANCES).map((row) => row.instance)]);
  for (const { fail, ...seen } of silent) {
    const row = rows.find((each) => each.instance === seen.instance && each.beats === seen.beats);
    if (!row) continue;
    await releaseLease(db, endpointId, [row.instance]);
    const shared = rows.some((other) => other !== row && other.runner === row.runner);
    if (shared || (await failRunnerTurns(log, endpointId, row.runner, fail)) === 0) removed.add(row.instance);
  }
  if (removed.size > 0) {
    // This is one transaction, because a lease holder without a row could never be reported as silent.
    await inTransaction(db, async (transaction) => {
      await releaseLease(transaction, endpointId, [...removed]);
      await transaction
        .deleteFrom("runners")
        .where("endpoint_id", "=", endpointId)
        .where("instance", "in", [...removed])
        .execute();
    });
  }
  const candidate = wantsLease && !ended.includes(instance) ? instance : undefined;
  const lease = await renewLease(db, endpointId, candidate, cursor && clampCursor(now, cursor));
  // A lone runner's heartbeats are slow. It must speed them up before a newcomer takes it for dead.
  const isNew = rows.some((row) => row.instance === instance && row.beats === 1);
  if (isNew || removed.size > 0) log.signals.broadcast([`runners:${endpointId}`]);
  const queued = db
    .selectFrom("tasks")
    .select("id")
    .where("endpoint_id", "=", endpointId)
    .where("state", "=", "queued");
  return {
    now,
    hasQueued: (await queued.limit(1).executeTakeFirst()) !== undefined,
    previousRunner: previous?.last_runner ?? undefined,
    hasLease: lease.holder === instance,
    cursor: lease.cursor,
    others: rows
      .filter((row) => row.instance !== instance && !removed.has(row.instance))
      .map((row) => ({ runner: row.runner, instance: row.instance, beats: row.beats })),
    working: (await readWorkingTasks(db, endpointId, runner)).flatMap(({ id, record: { lease } }) =>
      lease ? { taskId: id, lease: lease.lease, n: lease.reports } : [],
    ),
  };
}

/** Other runners adopt the stored cursor, so a cursor in the future would make them skip new messages. */
function clampCursor(now: number, cursor: MessageCursor): MessageCursor {
  const time = Math.floor(now / 1000);
  return cursor.time > time ? { block: 0, time } : cursor;
}

async function releaseLease(db: Database, endpointId: string, instances: string[]): Promise<void> {
  await db
    .updateTable("inbox_leases")
    .set({ holder: null })
    .where("endpoint_id", "=", endpointId)
    .where("holder", "in", instances)
    .execute();
}

async function renewLease(
  db: Database,
  endpointId: string,
  candidate?: string,
  given?: MessageCursor,
): Promise<{ holder: string | null; cursor?: MessageCursor }> {
  const update = db.updateTable("inbox_leases").where("endpoint_id", "=", endpointId);
  if (candidate) await update.set({ holder: candidate }).where("holder", "is", null).execute();
  const lease = await selectInboxLease(db, endpointId).executeTakeFirstOrThrow();
  const { holder, cursor_block, cursor_time } = lease;
  const stored = cursor_time === null ? undefined : { block: cursor_block ?? 0, time: cursor_time };
  if (!given || (stored && compareCursors(given, stored) <= 0)) return { holder, cursor: stored };
  await update
    .set({ cursor_block: given.block, cursor_time: given.time })
    .where(sql<boolean>`coalesce(cursor_time, 0) <= ${given.time}`)
    .execute();
  await db
    .deleteFrom("message_claims")
    .where("endpoint_id", "=", endpointId)
    .where("block_time", "<", given.time)
    .execute();
  return { holder, cursor: given };
}
