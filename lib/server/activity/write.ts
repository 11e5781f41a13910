import { sql } from "kysely";
import type { ActivitySync, DecisionRow } from "@/lib/api/activity";
import type { Database } from "../db/database";
import type { TaskBatch } from "../tasks/batch";

const DAY_MS = 86_400_000;
const MAX_DECISIONS = 200;
const PRUNE_BATCH = 500;

/** Stores what one of an agent's runners reports. */
export async function applyActivitySync(
  { db, now, topics }: TaskBatch,
  endpoint_id: string,
  { turns, alive, usage, handled }: ActivitySync,
): Promise<void> {
  const rows = [...new Map(turns.map((turn) => [turn.id, turn])).values()].map((turn) => ({
    endpoint_id,
    id: turn.id,
    subject: turn.subject,
    version: turn.version,
    started_at: turn.startedAt,
    ended_at: turn.endedAt ?? null,
    alive_at: now,
    changed_at: now,
    summary: JSON.stringify(turn.summary),
    detail: JSON.stringify(turn.detail),
  }));
  const replaced = ["version", "started_at", "ended_at", "alive_at", "changed_at", "summary", "detail"];
  if (rows.length > 0)
    await db
      .insertInto("turns")
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .columns(["endpoint_id", "id"])
          .doUpdateSet(Object.fromEntries(replaced.map((column) => [column, sql.ref(`excluded.${column}`)])))
          .where(sql<boolean>`excluded.version > turns.version`),
      )
      .execute();
  if (alive.length > 0)
    await db
      .updateTable("turns")
      .set({ alive_at: now })
      .where("endpoint_id", "=", endpoint_id)
      .where("id", "in", alive)
      .execute();
  if (usage) {
    const fields = { sealed: JSON.stringify(usage.sealed), changed_at: now };
    await db
      .insertInto("turn_usage")
      .values({ endpoint_id, runner: usage.runner, ...fields })
      .onConflict((conflict) => conflict.columns(["endpoint_id", "runner"]).doUpdateSet(fields))
      .execute();
  }
  if (handled.length > 0)
    await db
      .deleteFrom("turn_decisions")
      .where("endpoint_id", "=", endpoint_id)
      .where("id", "in", handled)
      .execute();
  if (rows.length > 0 || usage) topics.add(`turns:${endpoint_id}`);
}

export async function addDecision(
  { db, now, topics }: TaskBatch,
  endpoint_id: string,
  { id, sealed }: DecisionRow,
): Promise<void> {
  await db
    .insertInto("turn_decisions")
    .values({ endpoint_id, id, sealed: JSON.stringify(sealed), created_at: now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  topics.add(`decisions:${endpoint_id}`);
}

/** The newest decisions, oldest first. One about a turn that has ended is never collected, and expires. */
export async function readDecisions(db: Database, endpointId: string): Promise<DecisionRow[]> {
  const rows = await db
    .selectFrom("turn_decisions")
    .select(["id", "sealed"])
    .where("endpoint_id", "=", endpointId)
    .orderBy("created_at", "desc")
    .limit(MAX_DECISIONS)
    .execute();
  return rows.reverse().map(({ id, sealed }) => ({ id, sealed: JSON.parse(sealed) }));
}

export async function pruneActivity(db: Database, retentionMs: number, now = Date.now()): Promise<void> {
  const cutoff = Math.floor(now - retentionMs);
  const expired = db
    .selectFrom("turns")
    .select(["endpoint_id", "id"])
    .where("endpoint_id", "in", db.selectFrom("endpoints").select("id"))
    .where("changed_at", "<", cutoff)
    .where("alive_at", "<", cutoff)
    .limit(PRUNE_BATCH);
  const prune = db.deleteFrom("turns").where(sql<boolean>`(endpoint_id, id) in ${expired}`);
  while ((await prune.executeTakeFirst()).numDeletedRows === BigInt(PRUNE_BATCH));
  await db
    .deleteFrom("turn_decisions")
    .where("created_at", "<", now - DAY_MS)
    .execute();
  await db
    .deleteFrom("turn_usage")
    .where("changed_at", "<", now - 2 * DAY_MS)
    .execute();
}
