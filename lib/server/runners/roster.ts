import { sql } from "kysely";
import { type Cursor, compareCursors, type Heartbeat, type Roster } from "@/lib/a2a/model/runners";
import type { Database } from "../database";
import type { TaskLog } from "../tasks/task-log";
import { failTurnsOf, workingTurnsOf } from "./turns";

const MAX_INSTANCES = 100;

type Agent = { id: string; name: string };

/**
 * Records that a runner is alive, and gives it the lease on sealed messages if that is free. No clock ends a
 * lease: another runner does, having seen its holder's count stand still over several heartbeats of its own. So
 * neither a machine's sleep nor the console's downtime takes a lease away.
 */
export async function takeHeartbeat(
  log: TaskLog,
  agent: Agent,
  heartbeat: Heartbeat,
): Promise<Omit<Roster, "restoredAt">> {
  const { db } = log;
  const { name } = agent;
  const { runner, instance, wantsLease, ended, silent } = heartbeat;
  const now = log.now();
  const leaving = ended.includes(instance);
  await db
    .insertInto("runners")
    .values({ name, instance, runner, beats: 1, seen_at: now })
    .onConflict((conflict) =>
      conflict
        .columns(["name", "instance"])
        .doUpdateSet({ runner, beats: sql`runners.beats + 1`, seen_at: now }),
    )
    .execute();
  const previous = await db
    .selectFrom("inbox_leases")
    .select("last_runner")
    .where("name", "=", name)
    .executeTakeFirst();
  if (previous?.last_runner !== runner)
    await db
      .insertInto("inbox_leases")
      .values({ name, last_runner: runner })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ last_runner: runner }))
      .execute();

  const rows = await db
    .selectFrom("runners")
    .selectAll()
    .where("name", "=", name)
    .orderBy("seen_at", "desc")
    .execute();
  const gone = new Set([...ended, ...rows.slice(MAX_INSTANCES).map((row) => row.instance)]);
  for (const { fail, ...seen } of silent) {
    const row = rows.find((each) => each.instance === seen.instance && each.beats === seen.beats);
    if (!row) continue;
    await release(db, name, [row.instance]);
    const shared = rows.some((other) => other !== row && other.runner === row.runner);
    if (shared || (await failTurnsOf(log, agent.id, row.runner, fail)).remaining === 0)
      gone.add(row.instance);
  }
  if (gone.size > 0) {
    // In one transaction, since a holder with no row could never be seen to be silent.
    await db.transaction().execute(async (transaction) => {
      await release(transaction, name, [...gone]);
      await transaction
        .deleteFrom("runners")
        .where("name", "=", name)
        .where("instance", "in", [...gone])
        .execute();
    });
  }
  const lease = await renewLease(db, name, wantsLease && !leaving ? instance : undefined, heartbeat.cursor);
  return {
    now,
    previousRunner: previous?.last_runner ?? undefined,
    hasLease: lease.holder === instance,
    cursor: lease.cursor,
    others: rows
      .filter((row) => row.instance !== instance && !gone.has(row.instance))
      .map((row) => ({ runner: row.runner, instance: row.instance, beats: row.beats })),
    working: await workingTurnsOf(db, agent.id, runner),
  };
}

async function release(db: Database, name: string, instances: string[]): Promise<void> {
  await db
    .updateTable("inbox_leases")
    .set({ holder: null })
    .where("name", "=", name)
    .where("holder", "in", instances)
    .execute();
}

async function renewLease(
  db: Database,
  name: string,
  candidate: string | undefined,
  given: Cursor | undefined,
): Promise<{ holder: string | null; cursor?: Cursor }> {
  const update = db.updateTable("inbox_leases").where("name", "=", name);
  if (candidate) await update.set({ holder: candidate }).where("holder", "is", null).execute();
  const { holder, cursor_block, cursor_time } = await db
    .selectFrom("inbox_leases")
    .selectAll()
    .where("name", "=", name)
    .executeTakeFirstOrThrow();
  const kept = cursor_time === null ? undefined : { block: cursor_block ?? 0, time: cursor_time };
  if (!given || (kept && compareCursors(given, kept) <= 0)) return { holder, cursor: kept };
  await update
    .set({ cursor_block: given.block, cursor_time: given.time })
    .where(sql<boolean>`coalesce(cursor_time, 0) <= ${given.time}`)
    .execute();
  await db
    .deleteFrom("message_claims")
    .where("name", "=", name)
    .where("block_time", "<", given.time)
    .execute();
  return { holder, cursor: given };
}
