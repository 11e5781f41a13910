import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { readMonitor } from "../../monitor/monitor.fixture";
import { connectSqlite, createMigrator } from "../database";
import { testDatabaseUrl } from "../database.fixture";
import { connectPostgres } from "../postgres";

test("earlier tasks get their direction, their peer, and whether they outlasted a reply window", async () => {
  const db = process.env.TEST_DATABASE_URL
    ? (await connectPostgres(await testDatabaseUrl())).db
    : connectSqlite(new Sqlite(":memory:"));
  onTestFinished(() => db.destroy());
  await createMigrator(db).migrateTo("004-deployment");
  for (const [id, caller, why] of [
    ["1", "local", "window"],
    ["2", "local", "hang-up"],
    ["3", "to to do", "restart"],
  ]) {
    await sql`insert into tasks values (${id}, 'agent', ${caller}, ${id}, '1.0', '', 0, 0, 0,
      'working', 1, 1, 0, null, null, null, null, 0, 'null')`.execute(db);
    const body = JSON.stringify({ type: "detached", why });
    await sql`insert into task_events values (${id}, 1, 0, null, ${body})`.execute(db);
  }
  expect((await createMigrator(db).migrateToLatest()).error).toBeUndefined();
  expect(await readMonitor(db)).toMatchObject({
    rows: [{ direction: "outbound", peer: "to do" }, { direction: "inbound" }, { caller: "local" }],
    counts: { working: 3 },
    outlasted: 1,
  });
});
