import { expect, onTestFinished, test, vi } from "vitest";
import { testDatabase } from "../db/database.fixture";
import { TaskLog } from "../tasks/task-log";
import { TurnReader } from "./read";
import { applyActivitySync, pruneActivity } from "./write";

const ENDPOINTS = ["a", "b"].map((id) => ({ id, name: `${id}.eth` }));

async function setUp() {
  const log = new TaskLog(await testDatabase(), { secret: "secret" });
  const sync = (endpoint, turns, alive = []) =>
    log.write((batch) => {
      const rows = turns.map(({ text = "", ...turn }) => ({
        subject: turn.id,
        version: 1,
        startedAt: 1,
        summary: { ciphertext: text },
        detail: {},
        ...turn,
      }));
      return applyActivitySync(batch, endpoint, { turns: rows, alive, handled: [] });
    });
  return { db: log.db, sync, reader: (now?) => new TurnReader(log.db, ENDPOINTS, now) };
}

test("pages merge the agents' turns, and a late write of an older version changes nothing", async () => {
  const { sync, reader } = await setUp();
  await sync("a", [{ id: "1" }, { id: "3" }, { id: "4", startedAt: 9, version: 5, text: "new" }]);
  await sync("b", [{ id: "2" }, { id: "5", startedAt: 8 }]);
  await sync("other", [{ id: "6" }]);
  await sync("a", [{ id: "4", version: 4, text: "old" }]);
  const first = await reader().page({ limit: 3 });
  const second = await reader().page({ limit: 3, before: first.next });
  expect([first, second].map(({ turns }) => turns.map(({ id }) => id))).toEqual([
    ["4", "5", "3"],
    ["2", "1"],
  ]);
  expect([first.turns[0].summary.ciphertext, second.next]).toEqual(["new", undefined]);
});

test("an open turn is silent once its runner stops naming it, and retention removes it", async () => {
  const { db, sync, reader } = await setUp();
  const uptime = vi.spyOn(process, "uptime").mockReturnValue(1000);
  onTestFinished(() => uptime.mockRestore());
  await db
    .insertInto("endpoints")
    .values({ id: "a", name: "a.eth", settings: "{}", runner_seen_at: 0 })
    .execute();
  await sync("a", [{ id: "open" }, { id: "ended", endedAt: 2 }]);
  const silence = async (ms) =>
    (await reader(Date.now() + ms).open()).map(({ silentSince }) => silentSince !== undefined);
  expect([await silence(10_000), await silence(30_000)]).toEqual([[false], [true]]);
  await pruneActivity(db, 60_000);
  expect((await reader().page({ limit: 9 })).turns).toHaveLength(2);
  await pruneActivity(db, 60_000, Date.now() + 61_000);
  expect((await reader().page({ limit: 9 })).turns).toEqual([]);
});
