import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { loopbackServer } from "@/lib/loopback.fixture";
import { remoteEndpoint } from "@/lib/network/http-endpoint";
import { databaseBlobs } from "./blobs/table";
import { openDatabase } from "./database";
import { healthCheck } from "./health";
import { outageOf } from "./outages";
import { readTask } from "./tasks/task";
import { TaskLog } from "./tasks/task-log";
import { give } from "./tasks/task-log.fixture";
import { WriteWatch } from "./write-watch";

const folder = scratchFolder();

const outage = (work) => work.then(() => "no error", outageOf);

test("a full database refuses writes with 503, is still read, and recovers when it has room", async () => {
  const watch = new WriteWatch(folder);
  const db = await openDatabase(join(folder, "full.sqlite"), watch.onWriteFailure);
  onTestFinished(() => db.destroy());
  const log = new TaskLog(db);
  const { task } = await give(log, "Before");
  await watch.check(db);

  const { rows } = await sql`select * from pragma_page_count`.execute(db);
  await sql.raw(`pragma max_page_count = ${rows[0].page_count + 5}`).execute(db);
  const large = "word ".repeat(50_000);
  const full = { status: 503, message: expect.stringContaining("disk may be full") };
  expect(await outage(give(log, large))).toMatchObject(full);
  expect(await outage(databaseBlobs(db).upload(Buffer.from(large)))).toMatchObject(full);
  expect(await outage(watch.check(db))).toMatchObject(full);
  expect((await readTask(db, task.id)).life.state).toBe("queued");

  await sql`pragma max_page_count = 1000000`.execute(db);
  await watch.check(db);
  await give(log, large);
  expect(await db.selectFrom("tasks").select("id").execute()).toHaveLength(2);
});

test("a provider that is down is an outage, and a fault of ours is not", async () => {
  const { url } = await loopbackServer(() => ({ status: 502, json: {} }));
  expect(await outage(remoteEndpoint(url)([{ method: "eth_blockNumber" }]))).toMatchObject({ status: 503 });
  const db = await openDatabase(":memory:");
  expect(await outage(sql`select * from nowhere`.execute(db))).toBeUndefined();
});

test("health names the parts that fail or hang", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const health = healthCheck({
    database: async () => {},
    chain: () => Promise.reject(new Error("Connection refused")),
    blobs: () => new Promise(() => {}),
  })();
  await vi.advanceTimersByTimeAsync(3000);
  expect(await health).toEqual({ status: "down", database: "ok", chain: "down", blobs: "down" });
});
