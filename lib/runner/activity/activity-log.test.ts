import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { expect, test } from "vitest";
import { digestOf, sealDecision } from "@/lib/client/activity/decision";
import { INTERRUPTED_ERROR } from "@/lib/client/activity/turn";
import { send } from "@/lib/client/agents.fixture";
import { setToolAllowed } from "@/lib/client/settings/allowed-tools";
import { setSettingsField } from "@/lib/client/settings/changes";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { STOPPED_REASON } from "@/lib/protocol/reply-status";
import { agentsOn, askerOf, eventually, gate, receives, testConsole, testRunner } from "../runner.fixture";
import { testTeam } from "../teams/team.fixture";

const network = await startTestNetwork();

async function setUp(options = {}) {
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const hermes = await testConsole();
  const start = (more = {}) => testRunner(hermes, bot, { allow: [friend.name], ...options, ...more });
  /** Waits until the records have these states, and returns them. */
  const states = (...expected) =>
    eventually(async () => {
      const turns = await hermes.turnsOf(bot);
      expect(turns.map(({ state }) => state)).toEqual(expected);
      return turns;
    });
  return { bot, friend, hermes, start, states, runner: await start() };
}

/** A program that pays once its owner has approved. */
function payer() {
  const paid = [];
  async function runTurn(text, { approve }) {
    const approved = await approve({ title: "pay", text, tool: "bank pay" });
    if (approved) paid.push(text);
    return { state: "completed", text: approved ? "Paid" : "Refused" };
  }
  return { paid, runTurn };
}

test("turns by either door are recorded through an outage, and the console cannot read them", async () => {
  function runTurn(_, { trace, send: output }) {
    trace.addUsage({ model: "secret-model", input: 7, output: 2 });
    output({ type: "log", text: "secret-log" });
  }
  const { bot, friend, hermes, runner, start, states } = await setUp({ runTurn });
  runner.session.blocks = (path) => path.endsWith("activity");
  await send(friend, bot, "secret-question");
  await receives(friend, ["Re: secret-question"]);
  await runner.kill();
  await start({ folder: runner.folder });
  const id = await hermes.give("A task");
  expect(await states("completed", "completed")).toMatchObject([
    {
      source: "message",
      from: friend.name,
      model: "secret-model",
      tokens: { input: 7, output: 2 },
      detail: { text: "Re: secret-question", log: "secret-log\n" },
    },
    { source: "task", id },
  ]);
  expect(JSON.stringify(await hermes.db().selectFrom("turns").selectAll().execute())).not.toMatch(
    /secret-|completed|friend/,
  );
});

test("only the owner's signed decision about that very action runs it", async () => {
  const { paid, runTurn } = payer();
  const { bot, friend, hermes, runner, states } = await setUp({ runTurn });
  const post = (sealed) =>
    hermes
      .connect()
      .request(bot.signer, `/api/agents/${bot.name}/decisions`, { json: { id: randomUUID(), sealed } });
  const decisionOn = (turn, more = {}) => ({
    action: "approve",
    turn: turn.id,
    approval: digestOf(turn.approval),
    at: Date.now(),
    ...more,
  });
  await send(friend, bot, "5");
  const [first] = await states("needs-approval");
  const genuine = await sealDecision(bot, decisionOn(first));
  await post(genuine);
  await states("completed");

  await send(friend, bot, "5");
  const [, second] = await states("completed", "needs-approval");
  const attempts = [
    genuine,
    await sealDecision(bot, decisionOn(first, { turn: second.id })),
    await sealDecision(bot, decisionOn({ ...second, approval: { ...second.approval, text: "1" } })),
    await sealDecision(bot, decisionOn(second, { at: Date.now() - 2 * 86_400_000 })),
    await sealDecision({ ...bot, signer: friend.signer }, decisionOn(second)),
    await sealDecision(friend, decisionOn(second)),
  ];
  for (const sealed of attempts) await post(sealed);
  const syncs = () => runner.session.requests.filter(({ path }) => path.endsWith("activity")).length;
  const before = syncs();
  await eventually(() => expect(syncs()).toBeGreaterThan(before + 2));
  await states("completed", "needs-approval");
  await hermes.decide(bot, second, "deny");
  await receives(friend, ["Paid", "Refused"]);
  expect(paid).toEqual(["5"]);
});

test("an approval that expires, or whose runner is killed, runs nothing, and a caller sees only a wait", async () => {
  const { paid, runTurn } = payer();
  const { bot, hermes, runner, start, states } = await setUp({ runTurn });
  await hermes.give("secret-amount");
  const [turn] = await states("needs-approval");
  const notes = async () =>
    (await hermes.db().selectFrom("task_events").select("body").execute())
      .map(({ body }) => JSON.parse(body))
      .filter(({ type }) => type === "progress");
  await eventually(async () =>
    expect(await notes()).toEqual([{ type: "progress", text: "Waiting for the agent's owner" }]),
  );
  await runner.kill();
  await hermes.decide(bot, turn, "approve");
  await start({ folder: runner.folder, approvalTimeoutMs: 300 });
  await hermes.give("6");
  const turns = await states("failed", "completed");
  expect([turns[0].error, turns[1].detail.spans[0].output, paid]).toEqual([
    INTERRUPTED_ERROR,
    expect.stringContaining("Nobody answered"),
    [],
  ]);
});

test("a tool that is always allowed does not pause", async () => {
  const { paid, runTurn } = payer();
  const { bot, friend, hermes } = await setUp({ runTurn });
  await hermes.changeSettings(bot, setToolAllowed("bank pay", true));
  expect([(await askerOf(friend).ask(bot, "5")).text, paid]).toEqual(["Paid", ["5"]]);
});

test("Stop tells the asker of a running turn and of a queued one, and Retry runs one once", async () => {
  let isSlow = true;
  const { bot, friend, hermes, runner, states } = await setUp({
    runTurn: () => (isSlow ? new Promise(() => {}) : undefined),
  });
  await send(friend, bot, "One");
  await send(friend, bot, "Two");
  const [one, two] = await states("working", "queued");
  await hermes.decide(bot, two, "stop");
  const stopped = `[This turn failed. ${STOPPED_REASON}]`;
  await receives(friend, [stopped]);
  await hermes.decide(bot, one, "stop");
  const [, ended] = await states("canceled", "canceled");
  isSlow = false;
  for (let clicks = 0; clicks < 2; clicks++) await hermes.decide(bot, ended, "retry");
  await receives(friend, [stopped, stopped, "Re: Two"]);
  expect((await states("canceled", "canceled", "completed"))[2].id).toBe(`${two.id}.2`);
  expect(runner.texts()).toEqual(["One", "Two"]);
});

test("decisions that wait for a runner neither repeat a turn nor let a stopped one begin", async () => {
  const { bot, friend, hermes, runner, start, states } = await setUp({
    runTurn: (text) => (text === "Slow" ? new Promise(() => {}) : undefined),
  });
  for (const text of ["Slow", "Stopped", "Wanted"]) await send(friend, bot, text);
  const [, stopped] = await states("working", "queued", "queued");
  await runner.stop();
  await hermes.decide(bot, stopped, "stop");
  await hermes.decide(bot, (await states("failed", "skipped", "skipped"))[2], "retry");
  const next = await start({ folder: runner.folder });
  await eventually(async () =>
    expect(await hermes.db().selectFrom("turn_decisions").selectAll().execute()).toEqual([]),
  );
  await send(friend, bot, "Last");
  await eventually(() => expect(next.texts()).toEqual(["Wanted", "Last"]));
});

test("a huge record is cut to fit one request", async () => {
  function runTurn(_, { trace }) {
    for (let call = 0; call < 200; call++)
      trace
        .startSpan({ kind: "tool", name: "t", input: "界".repeat(3000) })
        .end("completed", "界".repeat(3000));
  }
  const { bot, friend, runner, states } = await setUp({ runTurn });
  await send(friend, bot, "Go");
  expect((await states("completed"))[0].detail.spans).toHaveLength(200);
  expect(
    Math.max(...runner.session.requests.map(({ json }) => JSON.stringify(json ?? "").length)),
  ).toBeLessThan(2 ** 20);
});

test("Answer runs a stranger's skipped message, and does not accept the stranger", async () => {
  const { bot, friend, hermes, runner, states } = await setUp({ allow: [] });
  await send(friend, bot, "One");
  const [skipped] = await states("skipped");
  expect(skipped.error).toContain(`has not accepted ${friend.name}`);
  await hermes.decide(bot, skipped, "retry");
  await receives(friend, ["Re: One"]);
  await send(friend, bot, "Two");
  await eventually(() => expect(runner.strangers).toHaveLength(2));
  await hermes.setConsent(bot, friend.name, "accepted");
  await receives(friend, ["Re: One", "Re: Two"]);
  expect(runner.texts()).toEqual(["One", "Two"]);
});

test.each([
  ["turns", 2],
  ["tokens", 15],
])("at a budget of %s turns wait, across a restart too, until it is raised", async (limit, value) => {
  const runTurn = (_, { trace }) => trace.addUsage({ input: 10 });
  const { bot, friend, hermes, runner, start, states } = await setUp({ runTurn });
  await runner.stop();
  await hermes.changeSettings(bot, setSettingsField(["budget", limit], value));
  const first = await start({ folder: runner.folder });
  for (const text of ["1", "2", "3"]) await send(friend, bot, text);
  await first.says("reached its daily budget");
  await receives(friend, ["Re: 1", "Re: 2"]);
  await first.stop();
  const second = await start({ folder: runner.folder });
  const task = await hermes.give("4");
  await eventually(async () =>
    expect((await states("completed", "completed", "queued"))[2].note).toContain("budget"),
  );
  expect([second.texts(), (await hermes.task(task)).state]).toEqual([[], "queued"]);
  await hermes.changeSettings(bot, setSettingsField(["budget", limit], 100));
  await eventually(() => expect(second.texts().sort()).toEqual(["3", "4"]));
});

test("Stop on a lead that waits for its members ends their turns, and fails the round", async () => {
  const { lead, members, biome, asker, run, consoleOf } = await testTeam(network, 1);
  const [started, stopped] = [gate(), gate()];
  const leader = await run(lead);
  await run(members[0], {
    runTurn: (_, { signal }) => started.open() ?? once(signal, "abort").then(stopped.open),
  });
  const result = asker.ask(biome, "Well?");
  await started.opened;
  const [turn] = await eventually(async () => {
    const turns = await consoleOf(lead).turnsOf(lead);
    expect(turns).toMatchObject([
      { state: "queued", detail: { spans: [{ kind: "member", state: "working" }] } },
    ]);
    return turns;
  });
  await consoleOf(lead).decide(lead, turn, "stop");
  await stopped.opened;
  expect([await result, leader.turns]).toMatchObject([
    { state: "failed", text: expect.stringContaining(STOPPED_REASON) },
    [],
  ]);
});
