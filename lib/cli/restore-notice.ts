import type { Database } from "@/lib/server/db/database";

/** Lists what an operator must check after a restore, which undoes everything since the backup. */
export async function buildRestoreNotice(db: Database): Promise<string> {
  const tokens = await db
    .selectFrom("tokens")
    .innerJoin("endpoints", "endpoints.id", "tokens.endpoint_id")
    .select(["endpoints.name", "tokens.label"])
    .where("tokens.revoked_at", "is", null)
    .orderBy("endpoints.name")
    .orderBy("tokens.created_at")
    .execute();
  const tasks = await db
    .selectFrom("tasks")
    .innerJoin("endpoints", "endpoints.id", "tasks.endpoint_id")
    .select(({ fn }) => ["endpoints.name", fn.countAll<number>().as("count")])
    .where("tasks.ended_at", "is", null)
    .groupBy("endpoints.name")
    .orderBy("endpoints.name")
    .execute();
  return [
    "Everything done since this backup is undone, including blocks and changes to policies and peers.",
    ...section(
      "These tokens work again, even if they have been revoked since. Revoke those again before callers can reach the console:",
      tokens.map(({ name, label }) => `${name}: ${JSON.stringify(label)}`),
    ),
    ...section(
      "These agents have tasks that are unfinished again, even if they have been cancelled or answered since. Look through them on the Tasks screen before you start the runners:",
      tasks.map(({ name, count }) => `${name}: ${count}`),
    ),
  ].join("\n");
}

const section = (heading: string, rows: string[]): string[] =>
  rows.length === 0 ? [] : [heading, ...rows.map((row) => `  ${row}`)];
