import { randomUUID } from "node:crypto";
import { Kysely, PostgresDialect, sql } from "kysely";
import pg from "pg";
import { onTestFinished } from "vitest";
import { openDatabase } from "../database";
import { migrations } from "../migrations";
import { submit } from "./submit";
import { TaskLog } from "./task-log";
import { offerTurns, takeReports } from "./work";

export const OWNER = { endpointId: "agent", caller: "local" };
export const DEADLINE_MS = 60_000;

/** SQLite, or a schema of its own in the PostgreSQL that `TEST_DATABASE_URL` names. */
async function testDatabase() {
  const connectionString = process.env.TEST_DATABASE_URL;
  if (!connectionString) return openDatabase(":memory:");
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC])
    pg.types.setTypeParser(type, Number);
  const schema = `test_${randomUUID().slice(0, 8)}`;
  const pool = new pg.Pool({ connectionString, options: `-c search_path=${schema}` });
  const db = new Kysely({ dialect: new PostgresDialect({ pool }) });
  await sql`create schema ${sql.id(schema)}`.execute(db);
  for (const migration of Object.values(migrations)) await migration.up(db);
  return db;
}

/** A task log on an empty database, with a clock that the test moves. */
export async function testLog() {
  const db = await testDatabase();
  onTestFinished(() => db.destroy());
  const clock = { now: Date.UTC(2026, 0, 1) };
  return { db, clock, log: new TaskLog(db, () => clock.now) };
}

export function give(log, text, more = {}) {
  const event = { type: "message", message: { messageId: randomUUID(), parts: [{ text }] } };
  const rules = { deduplicate: true, turnsPerContext: 50 };
  return log.write((batch) =>
    submit(batch, { ...OWNER, dialect: "1.0", event, waits: true, rules, ...more }),
  );
}

export const claim = (log, runner = "runner", max = 1) =>
  offerTurns(log, { endpointId: OWNER.endpointId, runner, max, deadlineMs: DEADLINE_MS });

export async function report(log, { taskId, lease }, n, news) {
  const [verdict] = await takeReports(log, OWNER.endpointId, [{ taskId, lease, n, news }]);
  return verdict;
}
