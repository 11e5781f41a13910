import { cpSync, mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { send } from "@/lib/client/agents.fixture";
import { scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { readHeadNumber } from "@/lib/network/network";
import { newAgentPolicy } from "@/lib/protocol/policy";
import { agentsOn, eventually, gate, receives, testConsole, testRunner } from "../runner.fixture";
import { checkRunnerState } from "./check-state";
import { openJournal } from "./journal";

const network = await startTestNetwork();
const [worker] = await agentsOn(network, "worker");

const ends = (hermes, id, expected) =>
  eventually(async () => expect(await hermes.task(id)).toMatchObject(expected));

test.each(["stays up", "is restarted"])(
  "after a restore, tasks get their kept results if the runner %s",
  async (how) => {
    const hermes = await testConsole();
    const { opened, open } = gate();
    async function runTurn(text, { send }) {
      send({ type: "text", text: "Begun. " });
      if (text === "Working") await opened;
    }
    const options = { tasksOnly: true, concurrency: 1, runTurn };
    const first = await testRunner(hermes, worker, options);
    const working = await hermes.give("Working", { contextId: "c" });
    await ends(hermes, working, { reply: expect.stringContaining("Begun") });
    const queued = await hermes.give("Queued", { contextId: "c" });
    const restore = await hermes.backup();
    open();
    await ends(hermes, queued, { state: "completed" });
    if (how === "is restarted") await first.stop();
    await restore();
    const second =
      how === "is restarted"
        ? await testRunner(hermes, worker, { ...options, folder: first.folder })
        : undefined;

    await ends(hermes, await hermes.give("New", { contextId: "c" }), { state: "completed" });
    await ends(hermes, working, { state: "completed", reply: "Begun. Re: Working" });
    await ends(hermes, queued, { state: "completed", reply: "Begun. Re: Queued" });
    expect([...first.texts(), ...(second?.texts() ?? [])]).toEqual(["Working", "Queued", "New"]);
  },
);

test("a turn that spans a restore fails rather than end with a hole in its reply", async () => {
  const hermes = await testConsole();
  const [middle, end] = [gate(), gate()];
  async function runTurn(_, { send }) {
    await middle.opened;
    send({ type: "text", text: "The middle. " });
    await end.opened;
  }
  await testRunner(hermes, worker, { tasksOnly: true, runTurn });
  const id = await hermes.give("Long");
  await ends(hermes, id, { state: "working" });
  const restore = await hermes.backup();
  middle.open();
  await ends(hermes, id, { reply: expect.stringContaining("The middle") });
  await restore();
  end.open();
  await ends(hermes, id, { state: "failed", reason: expect.stringContaining("part of its output was lost") });
});

test("with the journal lost too, a restored task fails with the reason, and one that was never offered runs otherwise", async () => {
  const hermes = await testConsole();
  const first = await testRunner(hermes, worker, { tasksOnly: true });
  await first.stop();
  const id = await hermes.give("Queued");
  const [restore, restoreAgain] = [await hermes.backup(), await hermes.backup()];
  await restore();
  const second = await testRunner(hermes, worker, { tasksOnly: true, folder: first.folder });
  await ends(hermes, id, { state: "completed" });
  await second.stop();

  await restoreAgain();
  const third = await testRunner(hermes, worker, { tasksOnly: true });
  await ends(hermes, id, { state: "failed", reason: expect.stringContaining("may have been done since") });
  expect([second.texts(), third.texts()]).toEqual([["Queued"], []]);
});

test("a runner that has lost its journal keeps its cursor, frees its contexts, and runs nothing twice", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const { opened } = gate();
  const runTurn = (text) => (text === "Quiet" ? { state: "completed" } : opened);
  const first = await testRunner(hermes, bot, { allow: [friend.name], runTurn });
  const stuck = await hermes.give("Stuck", { contextId: "c" });
  for (const text of ["Quiet", "Begun"]) await send(friend, bot, text);
  await eventually(() => expect(first.turns).toHaveLength(3));
  await eventually(() => expect(JSON.stringify(first.session.requests)).toContain("settle"));
  first.cutOff();
  await send(friend, bot, "Meanwhile");
  hermes.clock.ahead = 15_000;

  const second = await testRunner(hermes, bot, { allow: [friend.name] });
  await second.says("resumes from the position that the console has saved");
  await ends(hermes, await hermes.give("Next", { contextId: "c" }), { state: "completed" });
  await ends(hermes, stuck, { state: "failed" });
  await receives(friend, [expect.stringContaining("stopped in the middle"), "Re: Meanwhile"]);
  expect(second.texts().sort()).toEqual(["Meanwhile", "Next"]);
});

test.each(["stays up", "is restarted"])(
  "when the chain is restored too, a runner that %s skips nothing",
  async (how) => {
    // This test removes blocks, so it needs a chain of its own.
    const chain = await startTestNetwork(onTestFinished);
    const hermes = await testConsole();
    const [bot, friend] = await agentsOn(chain, "bot", "friend");
    const first = await testRunner(hermes, bot, { allow: [friend.name] });
    const { opened, open } = gate();
    first.state.policy = opened;
    await send(friend, bot, "Saved");
    const [restore, height] = [await hermes.backup(), await readHeadNumber(chain)];
    open(newAgentPolicy());
    await receives(friend, ["Re: Saved"]);
    await eventually(() => expect(first.journal.ids("sent")).toHaveLength(1));
    if (how === "is restarted") await first.stop();
    await chain.rollBack((await readHeadNumber(chain)) - height);
    await restore();
    const second =
      how === "is restarted"
        ? await testRunner(hermes, bot, { allow: [friend.name], folder: first.folder })
        : undefined;
    await receives(friend, ["Re: Saved"]);
    await send(friend, bot, "Since");
    await receives(friend, ["Re: Saved", "Re: Since"]);
    expect([...first.texts(), ...(second?.texts() ?? [])]).toEqual(["Saved", "Since"]);
  },
);

test("the journals that version 0.1.0 left, one for each restore, open as one", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const folder = scratchFolder(onTestFinished);
  const since = await readHeadNumber(network);
  const { envelope } = await send(friend, bot, "Done");
  await send(friend, bot, "Missed");
  for (const [file, name] of [
    ["net", "older"],
    ["1700000000000-net", "newer"],
  ]) {
    const old = openJournal(folder, file, bot.identity);
    old.put("facts", "name", name);
    old.put("facts", "since", since);
    if (name === "older") old.put("handled", `${friend.name} ${envelope.nonce}`, true);
    old.close();
  }
  const runner = await testRunner(hermes, bot, { allow: [friend.name], folder });
  await receives(friend, ["Re: Missed"]);
  expect([runner.texts(), runner.notices]).toEqual([["Missed"], []]);
  expect(runner.journal.get("facts", "name")).toBe("newer");
});

test("on a full disk a turn from either source fails and says why, and work resumes once there is room", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const runner = await testRunner(hermes, bot, { allow: [friend.name] });
  const statements = Object.getPrototypeOf(new Database(":memory:").prepare("select 1"));
  const { run } = statements;
  const full = vi.spyOn(statements, "run").mockImplementation(function (...values) {
    if (this.database.name === runner.journal.file && this.source.startsWith("insert"))
      throw new Database.SqliteError("database or disk is full", "SQLITE_FULL");
    return run.apply(this, values);
  });
  onTestFinished(() => full.mockRestore());
  const failed = expect.stringContaining("The runner's disk is full");
  await send(friend, bot, "One");
  await ends(hermes, await hermes.give("One"), { state: "failed", reason: failed });
  await receives(friend, [failed]);
  full.mockRestore();
  await runner.says("can be written again");
  await send(friend, bot, "Two");
  await ends(hermes, await hermes.give("Two"), { state: "completed" });
  await receives(friend, [failed, "Re: Two"]);
  expect(runner.texts()).toEqual(["Two", "Two"]);
});

test("an undelivered result is sealed, and the next run delivers it", async () => {
  const hermes = await testConsole();
  const { opened, open } = gate();
  const first = await testRunner(hermes, worker, { tasksOnly: true, runTurn: () => opened, graceMs: 0 });
  const id = await hermes.give("Private");
  await eventually(() => expect(first.turns).toHaveLength(1));
  first.cutOff();
  open();
  await eventually(() => expect(first.journal.ids("unsent reports")).toHaveLength(1));
  await first.stop();
  expect(readFileSync(first.journal.file, "latin1")).not.toContain("Private");
  await testRunner(hermes, worker, { tasksOnly: true, folder: first.folder });
  await ends(hermes, id, { state: "completed", reply: "Re: Private" });
});

test("a spool file of version 0.1.0 that is cut is named and set aside", async () => {
  const folder = scratchFolder(onTestFinished);
  const file = join(folder, "unsent/old.json");
  mkdirSync(join(folder, "unsent"));
  writeFileSync(file, '{"reports":[{"taskId"');
  expect(await checkRunnerState(folder)).toEqual([
    { file, fatal: true, problem: expect.stringContaining(file) },
  ]);
  const runner = await testRunner(await testConsole(), worker, { tasksOnly: true, folder });
  await runner.says(`${file} cannot be read`);
  expect(await checkRunnerState(folder)).toMatchObject([{ fatal: false }]);
});

test.each([0, 100, 4096, -100])("a journal that is cut to %i bytes is named and set aside", async (size) => {
  const hermes = await testConsole();
  const first = await testRunner(hermes, worker, { tasksOnly: true });
  await first.stop();
  const { file } = first.journal;
  truncateSync(file, size < 0 ? statSync(file).size + size : size);
  expect(await checkRunnerState(first.folder)).toMatchObject([{ file, fatal: true }]);
  const second = await testRunner(hermes, worker, { tasksOnly: true, folder: first.folder });
  await second.says(`${file} is damaged`);
  await ends(hermes, await hermes.give("Next"), { state: "completed" });
});

test("the journal keeps only a collection's newest rows, up to its limit", () => {
  const journal = openJournal(scratchFolder(onTestFinished), "net", worker.identity);
  onTestFinished(() => journal.close());
  for (let n = 0; n < 12; n++) journal.put("links", `${n}`, "x".repeat(750_000), { sync: false });
  expect(journal.ids("links")).toEqual(["4", "5", "6", "7", "8", "9", "10", "11"]);
});

test.each(["another runner", "a newer journal"])(
  "a restored task that %s may have done is not run",
  async (who) => {
    const hermes = await testConsole();
    const first = await testRunner(hermes, worker, { tasksOnly: true });
    await first.stop();
    const folder = scratchFolder(onTestFinished);
    if (who === "another runner")
      await (await testRunner(hermes, worker, { tasksOnly: true, folder })).stop();
    else cpSync(first.folder, folder, { recursive: true });
    const id = await hermes.give("Queued");
    await (await hermes.backup())();
    const next = await testRunner(hermes, worker, {
      tasksOnly: true,
      folder: who === "another runner" ? first.folder : folder,
    });
    await ends(hermes, id, { state: "failed", reason: expect.stringContaining("may have been done since") });
    await next.says("The console was restored from a backup");
    expect(next.turns).toEqual([]);
  },
);
