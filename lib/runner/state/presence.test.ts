import { cpSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { send } from "@/lib/client/agents.fixture";
import { scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { TransientError } from "@/lib/network/errors";
import { agentsOn, eventually, gate, receivedBy, receives, testConsole, testRunner } from "../runner.fixture";

const network = await startTestNetwork();
const FAILED = expect.stringMatching(/^\[This turn failed\. The runner stopped .* that will follow\.\]$/);

/** Two runners of one agent, the second standing by. */
async function twoRunners(options = {}) {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const start = (more) => testRunner(hermes, bot, { allow: [friend.name], ...more });
  const first = await start(options);
  const second = await start();
  return { hermes, bot, friend, first, second, start };
}

test("a second runner stands by, and takes over when the first stops", async () => {
  const runTurn = (text) => (text === "Quiet" ? { state: "completed" } : undefined);
  const { bot, friend, first, second } = await twoRunners({ runTurn, heartbeatMs: 40 });
  expect([first.standsBy, second.standsBy]).toEqual([false, true]);
  for (const text of ["Quiet", "One"]) await send(friend, bot, text);
  await receives(friend, ["Re: One"]);
  await first.stop();
  await send(friend, bot, "Two");
  await receives(friend, ["Re: One", "Re: Two"]);
  await second.says("Taking over");
  expect([first.texts(), second.texts()]).toEqual([["Quiet", "One"], ["Two"]]);
});

test("a turn whose runner stays silent is reported as failed by the next, and its result follows if it wakes", async () => {
  const { opened, open } = gate();
  const { bot, friend, first, second } = await twoRunners({ runTurn: () => opened, heartbeatMs: 40 });
  await send(friend, bot, "Begun");
  await eventually(() => expect(first.texts()).toEqual(["Begun"]));
  first.cutOff();
  await receives(friend, [FAILED]);

  first.session.blocks = () => false;
  open();
  await first.says("Standing by");
  await receives(friend, [FAILED, "Re: Begun"]);
  await send(friend, bot, "Next");
  await receives(friend, [FAILED, "Re: Begun", "Re: Next"]);
  expect(second.turns).toMatchObject([{ text: "Next", history: ["Begun", "Re: Begun"] }]);
});

test("a runner that is back soon after losing the lease finishes its turn, and the next takes the rest", async () => {
  const { opened, open } = gate();
  const { bot, friend, first, second } = await twoRunners({ runTurn: () => opened, heartbeatMs: 40 });
  for (const text of ["Begun", "Waiting"]) await send(friend, bot, text);
  await eventually(() => expect(first.texts()).toEqual(["Begun"]));
  await eventually(() => expect(second.journal.get("facts", "recordedSince")).toBeGreaterThan(Date.now()));
  first.cutOff();
  await second.says("Taking over");
  first.session.blocks = () => false;
  await receives(friend, ["Re: Waiting"]);
  open();
  await receives(friend, ["Re: Waiting", "Re: Begun"]);
  expect([first.texts(), second.texts()]).toEqual([["Begun"], ["Waiting"]]);
});

test("a cursor in the future does not make a later runner pass over new messages", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const json = { runner: "old", instance: "old", wantsLease: false, cursor: { block: 4e9, time: 4e9 } };
  await hermes.connect().request(bot.signer, `/api/agents/${bot.name}/work/heartbeat`, { json });
  await testRunner(hermes, bot, { allow: [friend.name] });
  await send(friend, bot, "Hello");
  await receives(friend, ["Re: Hello"]);
});

test("a reply that was about to leave is delivered by the next runner, once", async () => {
  const { bot, friend, first, second } = await twoRunners({ heartbeatMs: 40 });
  const { request } = first.session;
  first.session.request = async (...call) => {
    const response = await request(...call);
    if (call[2]?.json?.step !== "reply") return response;
    first.session.request = request;
    first.cutOff();
    throw new TransientError("The answer was lost.");
  };
  await send(friend, bot, "Hello");
  await receives(friend, ["Re: Hello"]);
  first.session.blocks = () => false;
  await eventually(() => expect(first.journal.ids("sent")).toHaveLength(1));
  expect([await receivedBy(friend), second.turns]).toEqual([["Re: Hello"], []]);
});

test("a runner that is alone keeps its lease and its turn, however long it is cut off", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const { opened, open } = gate();
  const runner = await testRunner(hermes, bot, { allow: [friend.name], runTurn: () => opened });
  await send(friend, bot, "Long");
  await eventually(() => expect(runner.turns).toHaveLength(1));
  runner.cutOff();
  hermes.clock.ahead = 86_400_000;
  await runner.says("No console answers");
  runner.session.blocks = () => false;
  open();
  await receives(friend, ["Re: Long"]);
});

test("a runner on a copy of a live state folder stands by, and leaves the other's task alone", async () => {
  const hermes = await testConsole();
  const [bot] = await agentsOn(network, "bot");
  const { opened, open } = gate();
  const first = await testRunner(hermes, bot, { runTurn: () => opened, heartbeatMs: 40 });
  const id = await hermes.give("Long");
  await eventually(() => expect(first.turns).toHaveLength(1));
  const folder = scratchFolder(onTestFinished);
  cpSync(first.folder, folder, { recursive: true });
  expect((await testRunner(hermes, bot, { folder })).standsBy).toBe(true);
  open();
  await eventually(async () =>
    expect(await hermes.task(id)).toMatchObject({ state: "completed", reply: "Re: Long" }),
  );
});

test("a silent runner's task goes on, unless its context waits for it", async () => {
  const hermes = await testConsole();
  const [bot] = await agentsOn(network, "bot");
  const { opened, open } = gate();
  const first = await testRunner(hermes, bot, { tasksOnly: true, runTurn: () => opened, heartbeatMs: 40 });
  const [alone, blocking] = [await hermes.give("Alone"), await hermes.give("Blocking", { contextId: "c" })];
  await eventually(() => expect(first.turns).toHaveLength(2));
  const second = await testRunner(hermes, bot, { tasksOnly: true, heartbeatMs: 50 });
  await eventually(() => expect(second.journal.get("facts", "recordedSince")).toBeGreaterThan(Date.now()));
  first.cutOff();
  hermes.clock.ahead = 60_000;
  const next = await hermes.give("Next", { contextId: "c" });
  await eventually(async () => expect((await hermes.task(next)).reply).toBe("Re: Next"));
  expect((await hermes.task(blocking)).state).toBe("failed");
  first.session.blocks = () => false;
  open();
  await eventually(async () => expect((await hermes.task(alone)).state).toBe("completed"));
});
