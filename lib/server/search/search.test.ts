import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { copyDatabase } from "../db/copy-database";
import { openDatabase } from "../db/database";
import { testDatabase } from "../db/database.fixture";
import { isPostgres } from "../db/dialect";
import { catchUpSearchIndex, indexInBackground, queueUnindexed } from "../jobs/search-indexer";
import { pruneExpired } from "../jobs/task-maintenance";
import { readMonitor, searchTaskIds, testScope } from "../monitor/monitor.fixture";
import { claim, report, submitText, testLog } from "../tasks/task-log.fixture";

const folder = scratchFolder();
const KEY = `ghp_${"aB3dE6gH9jK2".repeat(3)}`;

const rowsOf = async (db, table) => (await sql`select * from ${sql.table(table)}`.execute(db)).rows;

/** Starts the next task, and returns a function that reports on it. */
async function start(log) {
  const [turn] = await claim(log);
  let n = 0;
  return (events) => report(log, turn, ++n, events);
}

test("every part of a task is found, as soon as it is stored", async () => {
  const { db, log } = await testLog();
  const { task } = await submitText(log, `${"Filler. ".repeat(200)}Überprüfung 九月计划`, {
    contextId: "Sums",
  });
  await submitText(log, "Another task, with 100% of an_other's words", { endpointId: "other" });
  const sights = [testScope(), testScope("other")];
  const finds = async (...searches) => {
    for (const search of searches) expect(await searchTaskIds(db, search, sights), search).toEqual([task.id]);
  };
  await finds("überprüfung", "UBERPRUF", "计划", "九", "sums", task.id, task.id.slice(-8), "fi");

  let tell = await start(log);
  await tell({ type: "finish", state: "input-required", text: "Which harbour?" });
  const parts = [
    { text: "Пожалуйста" },
    { data: { invoice: [4711, "net\nthirty"] } },
    { filename: "Résumé.txt", raw: Buffer.from("Zürich office").toString("base64") },
  ];
  await submitText(log, "", {
    taskId: task.id,
    event: { type: "message", message: { messageId: "2", parts } },
  });
  await finds("harbour", "ПОЖАЛУЙСТА", "invoice 4711", '"net thirty"', "resume.txt", "zurich");

  tell = await start(log);
  await tell({ type: "text", text: "The light" });
  await tell({ type: "text", text: "house is lit. " });
  await finds("lighthouse");
  for (const [text, append] of [
    ["Cormo", false],
    ["rant", true],
  ])
    await tell({ type: "artifact", artifact: { artifactId: "a", parts: [{ text }] }, append, last: append });
  await tell({ type: "finish", state: "failed", reason: "Fog came in" });
  await finds("cormorant", "fog harbour", '"fog came"');
  for (const search of ['"came fog"', "fog nowhere", "划计", "f_g", "fog%in", "划计 fog"])
    expect(await searchTaskIds(db, search), search).toEqual([]);
  expect(await searchTaskIds(db, "100% an_other", sights)).toHaveLength(1);
});

test("the index has nothing that is sealed, even once it has been released", async () => {
  const { db, log } = await testLog();
  const { task } = await submitText(log, "Deploy");
  const tell = await start(log);
  await tell({ type: "log", text: "stderr-secret" });
  const file = { filename: "env.txt", text: `withheld-words ${KEY}` };
  await tell({ type: "artifact", artifact: { artifactId: "a", parts: [file] }, last: false });
  await tell({ type: "text", text: `Use ${KEY.slice(0, 20)}` });
  const indexed = async () => {
    expect(await searchTaskIds(db, "deploy")).toEqual([task.id]);
    return JSON.stringify(await rowsOf(db, "task_texts"));
  };
  expect(await indexed()).not.toMatch(/ghp_|stderr-secret|withheld-words/);
  await tell({ type: "finish", state: "completed", text: `${KEY.slice(20)} today` });
  await log.change(task.id, (change) => change.release());
  expect(await indexed()).not.toMatch(/ghp_|ab3de6|stderr-secret|withheld-words/);
  expect(await searchTaskIds(db, '"use [redacted] today"')).toEqual([task.id]);
});

test("a search that cannot index everything says how much is left, and the background does the rest", async () => {
  const { db, log } = await testLog();
  await Promise.all(Array.from({ length: 450 }, (_, n) => submitText(log, `Task ${n}`)));
  expect(await catchUpSearchIndex(db, sql`true`, 0)).toBe(450);
  const { signal } = new AbortController();
  await Promise.all([indexInBackground(db, signal), indexInBackground(db, signal)]);
  expect([await catchUpSearchIndex(db, sql`true`, 0), (await rowsOf(db, "task_texts")).length]).toEqual([
    0, 450,
  ]);
});

test.skipIf(process.env.TEST_DATABASE_URL)("a search works while nothing can be written", async () => {
  const { db, log } = await testLog();
  await submitText(log, "Old news");
  await searchTaskIds(db, "news");
  await submitText(log, "Fresh news");
  await sql`pragma query_only = true`.execute(db);
  expect(await readMonitor(db, { search: "news" })).toMatchObject({ counts: { queued: 1 }, unindexed: 1 });
});

test("retention clears the index, whether a task was indexed or still waited", async () => {
  const { db, log, clock } = await testLog();
  for (const text of ["Indexed", "Waiting"]) {
    await searchTaskIds(db, "anything");
    const { task } = await submitText(log, text);
    await log.change(task.id, (change) => change.cancel("operator"));
  }
  expect(await rowsOf(db, "task_texts")).toHaveLength(1);
  clock.now += 2000;
  await pruneExpired(log, 1000);
  for (const table of ["task_texts", "search_backlog", ...(isPostgres(db) ? [] : ["task_grams"])])
    expect(await rowsOf(db, table), table).toEqual([]);
  const { task } = await submitText(log, "Next");
  expect([await searchTaskIds(db, "indexed"), await searchTaskIds(db, "next")]).toEqual([[], [task.id]]);
});

test("the tasks of version 0.1.0 are found and keep their direction, in place and in a copy", async () => {
  const sample = join(import.meta.dirname, "../../../e2e/fixtures/format-1.tar.gz");
  execFileSync("tar", ["-xzf", sample, "-C", folder, "data"]);
  const [upgraded, copy] = [await openDatabase(join(folder, "data/console.sqlite")), await testDatabase()];
  await copyDatabase(upgraded, copy);
  for (const db of [upgraded, copy]) {
    await queueUnindexed(db);
    const sights = (await rowsOf(db, "endpoints")).map(({ id }) => testScope(id));
    expect((await readMonitor(db, { search: '"ANSWER TO: count"' }, sights)).rows).toMatchObject([
      { preview: "Count", direction: "inbound", caller: "Research desk" },
    ]);
    expect(await readMonitor(db, { search: "sunny" }, sights)).toMatchObject({
      rows: [{ direction: "outbound", peer: "Weather" }],
    });
    expect((await readMonitor(db, { peer: "Weather" }, sights)).counts).toEqual({ completed: 1, working: 1 });
  }
  await upgraded.destroy();
});
