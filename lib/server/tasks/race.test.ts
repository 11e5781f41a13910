import fc from "fast-check";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { OFFER_TIMEOUT_MS } from "@/lib/a2a/state-machine";
import { hasEnded } from "@/lib/a2a/task/events";
import { buildTaskView } from "@/lib/a2a/task/view";
import { failOverdueTasks, resetTaskDeadlines } from "../jobs/task-maintenance";
import { handleRunnerRestart } from "./offer-turns";
import { readTask, readTaskEvents } from "./task";
import { TaskLog } from "./task-log";
import { claim, DEADLINE_MS, report, SECRET, submitText, testLog } from "./task-log.fixture";

const TASKS = 3;

/** Two instances on one database, and the turns that their runners believe they hold. */
async function newWorld(db, clock) {
  const open = () => new TaskLog(db, { secret: SECRET, now: () => clock.now });
  const logs = [open(), open()];
  const given = await Promise.all(Array.from({ length: TASKS }, () => submitText(logs[0], "Work")));
  return { clock, open, logs, ids: given.map(({ task }) => task.id), turns: [], acknowledged: [] };
}

const pick = (list, choice) => list[choice % list.length];

/** A runner reports in order, and may send a report twice. */
async function tell(world, log, choice, events) {
  const turn = pick(world.turns, choice);
  if (!turn || turn.busy || turn.done) return;
  turn.busy = true;
  const n = ++turn.n;
  const verdict = await report(log, turn, n, turn.running ? events(n) : { type: "start" });
  if (choice % 3 === 0) await report(log, turn, n, events(n));
  if (turn.running) turn.written += events(n).text;
  turn.finished = turn.running && events(n).type === "finish";
  turn.running ||= verdict === "go";
  turn.done = verdict === "stop";
  turn.busy = false;
}

const MOVES = {
  async claim(world, log, choice) {
    const turns = await claim(log, `runner ${choice % 2}`, 2);
    world.turns.push(...turns.map((turn) => ({ ...turn, n: 0, written: "" })));
  },
  write: (world, log, choice) => tell(world, log, choice, (n) => ({ type: "text", text: `part ${n} ` })),
  finish: (world, log, choice) =>
    tell(world, log, choice, () => ({ type: "finish", state: "completed", text: "end" })),
  async cancel(world, log, choice) {
    const id = pick(world.ids, choice);
    if (await log.change(id, (change) => change.cancel("caller"))) world.acknowledged.push([id, "canceled"]);
  },
  answer: (world, log, choice) =>
    log.change(pick(world.ids, choice), (change) =>
      change.answer({ type: "finish", state: "completed", text: "By hand" }),
    ),
  detach: (world, log, choice) => log.change(pick(world.ids, choice), (change) => change.detach("window")),
  lapse(world, log, choice) {
    world.clock.now += pick([OFFER_TIMEOUT_MS, DEADLINE_MS], choice);
    return failOverdueTasks(log, DEADLINE_MS);
  },
  restart(world, _log, choice) {
    world.logs[choice % 2] = world.open();
    return resetTaskDeadlines(world.logs[choice % 2]);
  },
  runnerRestart(world, log, choice) {
    world.interrupted = true;
    return handleRunnerRestart(log, "agent", `runner ${choice % 2}`);
  },
};

const move = fc.record({
  name: fc.oneof(
    { weight: 2, arbitrary: fc.constantFrom("claim", "write", "write", "finish") },
    { weight: 1, arbitrary: fc.constantFrom(...Object.keys(MOVES)) },
  ),
  instance: fc.nat(1),
  choice: fc.nat(11),
});
/** The moves of one round run concurrently. */
const rounds = fc.array(fc.array(move, { minLength: 1, maxLength: 4 }), {
  minLength: 4,
  maxLength: 20,
  size: "max",
});

test("a task ends exactly once, whoever races: cancel, result, deadline or restart", async () => {
  const { db, clock } = await testLog();
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(rounds, async (plan) => {
      const world = await newWorld(db, clock);
      for (const round of plan)
        await Promise.all(
          round.map(({ name, instance, choice }) => MOVES[name](world, world.logs[instance], choice)),
        );
      clock.now += DEADLINE_MS;
      await failOverdueTasks(world.logs[0], DEADLINE_MS);

      for (const id of world.ids) {
        const events = await readTaskEvents(db, id);
        const { record } = await readTask(db, id);
        const view = buildTaskView(events);
        const endings = events.filter(({ type }) => type === "ended");
        expect(endings.map(({ state }) => state)).toEqual([record.state]);
        expect([hasEnded(record.state), view.state]).toEqual([true, record.state]);
        expect(events.map(({ seq }) => seq)).toEqual(
          Array.from({ length: record.seq }, (_, index) => index + 1),
        );

        const ran = world.turns.filter((turn) => turn.taskId === id && turn.running);
        expect(ran.length).toBeLessThanOrEqual(1);
        if (ran[0]?.finished && !world.interrupted) expect(view.reply).toBe(ran[0].written);
        seen.add(`${record.state} by ${endings[0].by}${view.late ? ", late result" : ""}`);
      }
      for (const [id, state] of world.acknowledged) expect((await readTask(db, id)).record.state).toBe(state);
    }),
    { numRuns: 150 },
  );

  expect([...seen]).toEqual(
    expect.arrayContaining([
      "completed by runner",
      "completed by operator",
      "canceled by caller",
      "canceled by caller, late result",
      "failed by console",
      "failed by console, late result",
    ]),
  );
  const counted = await db
    .selectFrom("task_counts")
    .select(["state", "count"])
    .where("count", "!=", 0)
    .execute();
  const stored = await db
    .selectFrom("tasks")
    .select(({ fn }) => ["state", fn.countAll().as("count")])
    .groupBy("state")
    .execute();
  expect(new Set(counted)).toEqual(new Set(stored));
});

async function waitingLocks(db) {
  const { rows } = await sql`
    select pid from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`.execute(
    db,
  );
  return rows.length;
}

test.runIf(process.env.TEST_DATABASE_URL)(
  "a write that loses a deadlock, even twice, is applied once",
  async () => {
    const { db, log } = await testLog();
    const [first, second] = (await Promise.all([submitText(log, "One"), submitText(log, "Two")])).map(
      ({ task }) => task.id,
    );
    const lock = (transaction, id) =>
      transaction.selectFrom("tasks").select("id").where("id", "=", id).forUpdate().execute();
    const rivals = [];
    let attempts = 0;

    const canceled = await log.write(async (batch) => {
      await Promise.all(rivals);
      const task = await batch.get(first);
      if (++attempts <= 2) {
        await new Promise((holdsSecond) => {
          const rival = db.transaction().execute(async (transaction) => {
            // The side that notices a deadlock is the one rolled back, so the rival must be slow to notice.
            await sql`set local deadlock_timeout = '1min'`.execute(transaction);
            await lock(transaction, second);
            holdsSecond();
            await lock(transaction, first);
          });
          rivals.push(rival);
        });
        await expect.poll(() => waitingLocks(db), { timeout: 30_000 }).toBe(1);
      }
      await batch.get(second);
      return batch.change(task, (machine) => machine.cancel("caller"));
    });

    expect([canceled, attempts]).toEqual([true, 3]);
    expect((await readTaskEvents(db, first)).map(({ type }) => type)).toEqual(["message", "ended"]);
  },
);
