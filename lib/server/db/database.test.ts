import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { databaseBlobStore } from "../blobs/database-store";
import { createDeadlineJob } from "../jobs/task-maintenance";
import { readTask } from "../tasks/task";
import { TaskLog } from "../tasks/task-log";
import { claim, DEADLINE_MS, submitText, testLog } from "../tasks/task-log.fixture";
import { copyDatabase } from "./copy-database";
import { openDatabase } from "./database";
import { testDatabase } from "./database.fixture";
import { adoptSecret, recordInstanceHeartbeat } from "./instances";

const folder = scratchFolder();

test("keeps its data when reopened", async () => {
  const file = join(folder, "again.sqlite");
  const first = await openDatabase(file);
  const root = await databaseBlobStore(first).upload(Uint8Array.of(1, 0, 2));
  await first.destroy();
  const second = await openDatabase(file);
  expect([...(await databaseBlobStore(second).download(root))]).toEqual([1, 0, 2]);
  await second.destroy();
});

test("refuses a database that a newer release has migrated", async () => {
  const file = join(folder, "newer.sqlite");
  const db = await openDatabase(file);
  await sql`insert into kysely_migration values ('999-future', '2099-01-01')`.execute(db);
  await db.destroy();
  await expect(openDatabase(file)).rejects.toThrow("newer release");
});

test("a copy has every row of every table, and is refused by a database that has data", async () => {
  const { db, log } = await testLog();
  await Promise.all(Array.from({ length: 120 }, (_, n) => submitText(log, `task\0${n}`)));
  const root = await databaseBlobStore(db).upload(Uint8Array.of(1, 0, 2));
  const [file, back] = [await openDatabase(":memory:"), await testDatabase()];
  const rows = await copyDatabase(db, file);
  expect(await copyDatabase(file, back)).toBe(rows);

  const events = (from) =>
    from.selectFrom("task_events").selectAll().orderBy("task_id").orderBy("seq").execute();
  expect(await events(back)).toEqual(await events(db));
  expect([...(await databaseBlobStore(back).download(root))]).toEqual([1, 0, 2]);
  expect(await claim(new TaskLog(back, { secret: "" }), "runner", 200)).toHaveLength(120);
  await expect(copyDatabase(file, back)).rejects.toThrow("already has");
  await file.destroy();
});

test("the secret may change, but not while another instance is running", async () => {
  const db = await testDatabase();
  expect(await adoptSecret(db, "first")).toEqual({ changed: false });
  expect(await adoptSecret(db, "second")).toEqual({ changed: true });
  await recordInstanceHeartbeat(db, Date.now());
  expect(await adoptSecret(db, "second")).toEqual({ changed: false });
  await expect(adoptSecret(db, "third")).rejects.toThrow("HERMES_SECRET");
});

test("deadlines keep running while any instance is up, and restart after all were down", async () => {
  const { db, log, clock } = await testLog();
  const keepDeadlines = createDeadlineJob(log, DEADLINE_MS);
  await keepDeadlines();
  const { task } = await submitText(log, "wait");
  async function pass(ms) {
    clock.now += ms;
    await keepDeadlines();
    return (await readTask(db, task.id)).record.state;
  }
  expect(await pass(10 * DEADLINE_MS)).toBe("queued");
  for (let step = 1; step < 12; step++) expect(await pass(DEADLINE_MS / 12)).toBe("queued");
  expect(await pass(DEADLINE_MS / 12)).toBe("failed");
});
