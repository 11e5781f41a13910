// The monitor's search, and what its index costs. docs/benchmarks.md has the method and the figures.
import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { DEFAULT_ENDPOINT_SETTINGS } from "@/lib/a2a/endpoint";
import type { AccessScope } from "@/lib/server/auth/access-scope";
import { type Database, openDatabase } from "@/lib/server/db/database";
import { isPostgres } from "@/lib/server/db/dialect";
import { openPostgres } from "@/lib/server/db/postgres";
import { PeriodicJobs } from "@/lib/server/jobs/periodic-jobs";
import { catchUpSearchIndex, indexInBackground } from "@/lib/server/jobs/search-indexer";
import { TaskSelection } from "@/lib/server/monitor/selection";
import { readTaskCounts, readTaskPage } from "@/lib/server/monitor/task-queries";
import { addToSearchBacklog } from "@/lib/server/search/store";
import { createTask, submitMessage } from "@/lib/server/tasks/submit";
import type { TaskMessageEvent } from "@/lib/server/tasks/task";
import { TaskLog } from "@/lib/server/tasks/task-log";
import { findPostgres, startPostgres } from "@/scripts/postgres.js";
import { CALLER_COUNT, measureCallersMs, measureMedianMs, measureMs, median } from "./load";
import type { BenchSandbox } from "./sandbox";

const TASKS = 100_000;
const TASKS_PER_WRITE = 500;
const ROUNDS = 5;
const INTAKE_MS = 1000;

const OWNER = { endpointId: "agent", caller: "local", dialect: "1.0" } as const;
const ENDPOINT = { id: "agent", name: "agent.eth", settings: DEFAULT_ENDPOINT_SETTINGS, stored: true };
const SCOPE: AccessScope = {
  endpoint: { ...ENDPOINT, runnerSeenAt: 0, paused: false },
  shared: false,
  addresses: [],
};

/** `planted` is appended to one reply in `every`, and is searched for as `typed`. */
const WORDS = [
  { planted: "Überprüfung", typed: "uberprufung", every: 5000 },
  { planted: "九月计划书", typed: "计划", every: 1000 },
  { planted: "Счёт-фактура", typed: "СЧЕТ", every: 20 },
  { planted: "Regards", typed: "regards", every: 1 },
];

let seed = 1;
function random(): number {
  seed = (seed * 48_271) % 0x7fffffff;
  return seed / 0x7fffffff;
}

const LETTERS = "eeeeetttaaaooiiinnsshhrrddllcumwfgypbvk";
const VOCABULARY = Array.from({ length: 20_000 }, () =>
  Array.from({ length: 2 + 8 * random() }, () => LETTERS[Math.floor(LETTERS.length * random())]).join(""),
);
/** As in real text, a word's frequency falls with its rank. */
const prose = (words: number): string =>
  Array.from({ length: words }, () => VOCABULARY[Math.floor(VOCABULARY.length ** random()) - 1]).join(" ");

const newMessage = (): TaskMessageEvent => ({
  type: "message",
  message: { messageId: randomUUID(), parts: [{ text: prose(30) }] },
});

const medianMs = (work: () => unknown): Promise<number> => measureMedianMs(work, ROUNDS);

async function fill(log: TaskLog): Promise<void> {
  for (let first = 0; first < TASKS; first += TASKS_PER_WRITE)
    await log.write((batch) => {
      for (let n = first; n < first + TASKS_PER_WRITE; n++) {
        const event = newMessage();
        const planted = WORDS.flatMap(({ planted, every }) => (n % every === 0 ? planted : []));
        batch.change(createTask(batch, OWNER, event), (machine) => {
          machine.forward(event);
          const reply = `${prose(70)} ${planted.join(" ")}`;
          machine.applyPeerResult({ state: "completed", reply, artifacts: [], note: "", findings: [] });
        });
      }
    });
}

async function compareSearches(db: Database): Promise<void> {
  console.log("  matches   list, ms  counts, ms  scan, ms  scan / counts");
  for (const { planted, typed, every } of WORDS) {
    const filter = { search: typed };
    const { completed } = (await readTaskCounts(db, [SCOPE], filter, 300)).counts;
    if (completed !== TASKS / every) throw new Error(`${typed} was found in ${completed} tasks.`);
    const list = await medianMs(() => TaskSelection.open(db, [SCOPE], filter).then(readTaskPage));
    const counts = await medianMs(() => readTaskCounts(db, [SCOPE], filter, 300));
    const scan = await medianMs(() =>
      sql`select state, count(*) from tasks where id in
        (select task_id from task_events where body like ${`%${planted}%`}) group by state`.execute(db),
    );
    const figures = [list, counts, scan, scan / counts].map((figure) => figure.toFixed(1).padStart(11));
    console.log(`${`${completed}`.padStart(9)}${figures.join("")}`);
  }
}

/** The tasks per second that the task log accepts from concurrent callers. */
async function intakeRate(log: TaskLog): Promise<number> {
  const startedAt = performance.now();
  let count = 0;
  async function caller(): Promise<void> {
    for (; performance.now() - startedAt < INTAKE_MS; count++) {
      const submission = { ...OWNER, event: newMessage(), waits: false, rules: DEFAULT_ENDPOINT_SETTINGS };
      await log.write((batch) => submitMessage(batch, submission));
    }
  }
  const elapsedMs = await measureCallersMs(caller);
  return (1000 * count) / elapsedMs;
}

async function compareIntake(log: TaskLog): Promise<void> {
  const [alone, indexed]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    alone.push(await intakeRate(log));
    const jobs = new PeriodicJobs(console.error);
    jobs.every(1000, () => indexInBackground(log.db, jobs.signal));
    indexed.push(await intakeRate(log));
    await jobs.stop();
  }
  const [before, after] = [median(alone), median(indexed)];
  const backlogMs = await log.db.transaction().execute((transaction) => {
    const notes = () => Array.from({ length: CALLER_COUNT }, () => ({ task_id: `z${randomUUID()}`, seq: 1 }));
    return medianMs(() => addToSearchBacklog(transaction, notes()));
  });
  console.log(`  Tasks a second: ${before.toFixed(0)} alone, and ${after.toFixed(0)} beside the indexer`);
  console.log(`  The ratio is ${(after / before).toFixed(2)}.`);
  console.log(
    `  Noting new text is ${((100 * backlogMs * before) / CALLER_COUNT / 1000).toFixed(1)}% of a write.`,
  );
}

async function measure(db: Database): Promise<void> {
  const log = new TaskLog(db, { secret: "bench" });
  await fill(log);
  const indexingMs = await measureMs(() => catchUpSearchIndex(db, sql`true`, Infinity));
  console.log(`  ${TASKS} tasks were indexed in ${(indexingMs / 1000).toFixed(1)} s.`);
  // PostgreSQL would do this by itself within a minute.
  if (isPostgres(db)) await sql`vacuum analyze`.execute(db);
  await compareSearches(db);
  await compareIntake(log);
}

export async function benchSqliteSearch(sandbox: BenchSandbox): Promise<void> {
  console.log("Search on SQLite:");
  const db = await openDatabase(sandbox.path("search.sqlite"));
  await measure(db).finally(() => db.destroy());
}

export async function benchPostgresSearch(): Promise<void> {
  if (!findPostgres()) return console.log("PostgreSQL is not installed, so its search is not measured.");
  console.log("Search on PostgreSQL:");
  const { url, remove } = await startPostgres();
  try {
    const { db } = await openPostgres(url);
    await measure(db).finally(() => db.destroy());
  } finally {
    await remove();
  }
}
