import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { createHttpEndpoint } from "@/lib/network/rpc/http-endpoint";
import { SessionStore } from "../auth/session-store";
import { databaseBlobStore } from "../blobs/database-store";
import { createHealthCheck } from "../http/health";
import { readTask } from "../tasks/task";
import { TaskLog } from "../tasks/task-log";
import { submitText } from "../tasks/task-log.fixture";
import { openDatabase } from "./database";
import { toOutageResponse } from "./outages";
import { DatabaseWriteCheck } from "./write-check";

const folder = scratchFolder();

const outage = (work) => work.then(() => "no error", toOutageResponse);

test("a full database refuses writes with 503, is still read, and recovers when it has room", async () => {
  const watch = new DatabaseWriteCheck(folder);
  const db = await openDatabase(join(folder, "full.sqlite"), watch.onWriteFailure);
  onTestFinished(() => db.destroy());
  const log = new TaskLog(db, { secret: "secret" });
  const { task } = await submitText(log, "Before");
  await watch.check(db);

  const { rows } = await sql`select * from pragma_page_count`.execute(db);
  await sql.raw(`pragma max_page_count = ${rows[0].page_count + 5}`).execute(db);
  const large = "word ".repeat(50_000);
  const full = { status: 503, message: expect.stringContaining("disk may be full") };
  expect(await outage(submitText(log, large))).toMatchObject(full);
  expect(await outage(databaseBlobStore(db).upload(Buffer.from(large)))).toMatchObject(full);
  expect(await outage(watch.check(db))).toMatchObject(full);
  expect((await readTask(db, task.id)).record.state).toBe("queued");

  await sql`pragma max_page_count = 1000000`.execute(db);
  await watch.check(db);
  await submitText(log, large);
  expect(await db.selectFrom("tasks").select("id").execute()).toHaveLength(2);
});

test("signing in works while the database cannot be written, and each nonce still counts once", async () => {
  const db = await openDatabase(":memory:");
  const sessions = new SessionStore(db);
  const [later, earlier] = [Date.now() + 60_000, Date.now() - 1];
  await sessions.addAddress("session", "0xa", later);
  await sql`pragma query_only = on`.execute(db);
  await sessions.addNonce("good", later);
  await sessions.addNonce("expired", earlier);
  expect([await sessions.consumeNonce("good"), await sessions.consumeNonce("expired")]).toEqual([
    true,
    false,
  ]);
  await sessions.addAddress("session", "0xb", later);
  await sessions.addAddress("session", "0xc", earlier);
  expect(await sessions.addressesOf("session")).toEqual(["0xa", "0xb"]);
  expect(await sessions.addressesOf("another")).toEqual([]);

  await sql`pragma query_only = off`.execute(db);
  expect(await sessions.consumeNonce("good")).toBe(false);
  await sessions.end("session");
  expect(await sessions.addressesOf("session")).toEqual([]);
});

test("a provider that is down is an outage, and an internal error is not", async () => {
  const { url } = await startLoopbackServer(() => ({ status: 502, json: {} }));
  expect(await outage(createHttpEndpoint(url)([{ method: "eth_blockNumber" }]))).toMatchObject({
    status: 503,
  });
  const db = await openDatabase(":memory:");
  expect(await outage(sql`select * from nowhere`.execute(db))).toBeUndefined();
});

test("health names the parts that fail or hang", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const health = createHealthCheck({
    database: async () => {},
    chain: () => Promise.reject(new Error("Connection refused")),
    blobs: () => new Promise(() => {}),
  })();
  await vi.advanceTimersByTimeAsync(3000);
  expect(await health).toEqual({ status: "down", database: "ok", chain: "down", blobs: "down" });
});
