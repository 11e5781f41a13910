import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectSqlite, createMigrator } from "../db/database";
import { testDatabaseUrl } from "../db/database.fixture";
import { connectPostgres } from "../db/postgres";
import { JobWorker } from "./job-worker";
import { findDueJobs, JobLease, LEASE_MS } from "./lease";

/** One database, and three instances' connections to it. On PostgreSQL each has a pool of its own. */
async function connectInstances() {
  const url = process.env.TEST_DATABASE_URL && (await testDatabaseUrl());
  const dbs = url
    ? await Promise.all([1, 2, 3].map(async () => (await connectPostgres(url)).db))
    : Array(3).fill(connectSqlite(new Sqlite(":memory:")));
  onTestFinished(() => Promise.all([...new Set(dbs)].map((db) => db.destroy())));
  return dbs;
}

async function withJobs(count = 1) {
  const dbs = await connectInstances();
  await createMigrator(dbs[0]).migrateToLatest();
  const clock = { now: 1000 };
  const row = { endpoint_id: "agent", task_id: "", seq: 0, due_at: clock.now, failures: 0 };
  const rows = Array.from({ length: count }, (_, id) => ({ ...row, id: `${id}` }));
  await dbs[0].insertInto("notices").values(rows).execute();
  const queues = dbs.map((db) => ({ db, now: () => clock.now, table: "notices" }));
  function worker(instance, options) {
    const defaults = { concurrency: 100, onError: expect.unreachable };
    const created = new JobWorker({ ...queues[instance], ...defaults, ...options });
    onTestFinished(() => created.stop());
    return created;
  }
  return {
    clock,
    worker,
    claim: (instance) => JobLease.claim(queues[instance], { endpoint_id: "agent", id: "0" }),
    read: () => dbs[0].selectFrom("notices").selectAll().executeTakeFirst(),
  };
}

const untilAborted = (_lease, signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

function fakeRenewalTimer() {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  return () => vi.advanceTimersToNextTimer();
}

test("instances that race for the same jobs run each once", async () => {
  const { worker } = await withJobs(60);
  const ran = [];
  async function run(lease) {
    ran.push(Number(lease.row.id));
    await lease.release({ due_at: 9000 });
  }
  const workers = [0, 1, 2].map((instance) => worker(instance, { run }));
  await Promise.all(workers.map((each) => each.startDue().then(() => each.idle())));
  expect(ran.sort((a, b) => a - b)).toEqual([...Array(60).keys()]);
});

test("a crashed holder's job is taken up when its lease expires, and that holder can write no more", async () => {
  const { claim, clock, read } = await withJobs();
  const crashed = await claim(0);
  clock.now += LEASE_MS - 1;
  expect(await claim(1)).toBeUndefined();
  clock.now += 1;
  const successor = await claim(1);
  const lateWrites = [crashed.renew(), crashed.update({ seq: 1 }), crashed.release({ seq: 1 })];
  expect(await Promise.all(lateWrites)).toEqual([false, false, false]);
  expect(await claim(2)).toBeUndefined();
  expect(await successor.release({ failures: 1 })).toBe(true);
  expect(await read()).toMatchObject({ seq: 0, failures: 1 });
});

test("a released job waits for its due time, and a late renewal does not lease it again", async () => {
  const { claim, clock } = await withJobs();
  const lease = await claim(0);
  await lease.release({ due_at: clock.now + 10 });
  expect([await lease.renew(), await claim(1)]).toEqual([false, undefined]);
  clock.now += 10;
  expect(await claim(1)).toBeDefined();
});

test("a long job keeps its lease", async () => {
  const { worker, claim, clock, read } = await withJobs();
  const renew = fakeRenewalTimer();
  await worker(0, { run: untilAborted }).startDue();
  for (let round = 0; round < 3; round++) {
    clock.now += LEASE_MS - 1;
    expect(await claim(1)).toBeUndefined();
    renew();
    await expect.poll(read).toMatchObject({ busy_until: clock.now + LEASE_MS });
  }
});

test("a job whose lease expires is not started twice by its holder, and is aborted once another has it", async () => {
  const { worker, claim, clock } = await withJobs();
  const renew = fakeRenewalTimer();
  const run = vi.fn(untilAborted);
  const holder = worker(0, { run });
  await holder.startDue();
  clock.now += LEASE_MS;
  await holder.startDue();
  expect(await claim(1)).toBeDefined();
  renew();
  await holder.idle();
  expect(run).toHaveBeenCalledOnce();
});

test("a job that throws is reported, and runs again after its lease", async () => {
  const { worker, clock } = await withJobs();
  const onError = vi.fn();
  const failing = worker(0, { run: () => Promise.reject(new Error("No")), onError });
  const counts = [];
  for (const ms of [0, LEASE_MS - 1, 1]) {
    clock.now += ms;
    await failing.startDue().then(() => failing.idle());
    counts.push(onError.mock.calls.length);
  }
  expect(counts).toEqual([1, 1, 2]);
});

test("a worker keeps to its concurrency and its condition", async () => {
  const { worker } = await withJobs(10);
  const runs = [vi.fn(untilAborted), vi.fn(untilAborted)];
  const limited = worker(0, { run: runs[0], concurrency: 3 });
  await limited.startDue();
  await limited.startDue();
  await worker(1, {
    run: runs[1],
    condition: (running) => (running < 2 ? undefined : sql`false`),
  }).startDue();
  expect(runs.map(({ mock }) => mock.calls.length)).toEqual([3, 2]);
});

test("the jobs that release 0.1.0 stored are taken up, even those that it had claimed", async () => {
  const [db] = await connectInstances();
  await createMigrator(db).migrateTo("005-guards");
  await sql`insert into webhooks values ('task', 'hook', '1.0', '', 1, 10, 500, 0, null, null)`.execute(db);
  await sql`insert into calls values ('task', 'peer', 'follow', '{}', 1, 10, 'old', 500)`.execute(db);
  await sql`insert into notices values ('agent', 'notice', 'task', 1, 500, 0)`.execute(db);
  await sql`insert into blobs values ('0x01', 1, 0, ${Buffer.of(1)}, 'sent', 500, 0)`.execute(db);
  expect((await createMigrator(db).migrateToLatest()).error).toBeUndefined();
  for (const table of ["webhooks", "calls", "notices", "blobs"]) {
    expect(await findDueJobs({ db, table, now: () => 499 }, 1)).toEqual([]);
    const queue = { db, table, now: () => 500 };
    const [key] = await findDueJobs(queue, 1);
    expect(await (await JobLease.claim(queue, key)).release()).toBe(true);
  }
});
