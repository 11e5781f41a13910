import { once } from "node:events";
import { expect, test } from "vitest";
import { inboxOf, send } from "@/lib/client/agents.fixture";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { formatBody } from "@/lib/protocol/request";
import {
  agentsOn,
  askerOf,
  eventually,
  gate,
  receivedBy,
  receives,
  testConsole,
  testRunner,
} from "../../runner.fixture";
import { TOO_DEEP } from "../../tools/delegator";

const network = await startTestNetwork();

async function setUp(options = {}) {
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const hermes = await testConsole();
  const runner = await testRunner(hermes, bot, { allow: [friend.name], ...options });
  return { bot, friend, hermes, runner, asker: askerOf(friend) };
}

test("a program sees a request's markdown, and its result comes back with a state", async () => {
  const results = {
    Fine: { state: "completed", text: "Yes" },
    Silent: { state: "completed" },
    Which: { state: "input-required", text: "Which one?" },
    Break: { state: "failed", text: "So far", reason: "No." },
  };
  const { bot, runner, asker } = await setUp({ runTurn: (text) => results[text] });
  const answers = [];
  for (const text of Object.keys(results)) answers.push(await asker.ask(bot, text));
  expect(answers.map(({ state, text, from }) => [state, text, from])).toEqual([
    ["completed", "Yes", bot.name],
    ["completed", "", bot.name],
    ["input-required", "Which one?", bot.name],
    ["failed", "So far\n\n[This turn failed. No.]", bot.name],
  ]);
  expect(runner.turns[1]).toMatchObject({ text: "Silent", history: ["Fine", "Yes"] });
});

test("a plain reply counts as the answer, and a request that nobody answers fails at its deadline", async () => {
  const [person, friend] = await agentsOn(network, "person", "friend");
  const asker = askerOf(friend);
  const waiting = asker.wait(await asker.send(person.name, { markdown: "Lunch?" }));
  const inbox = inboxOf(person);
  await inbox.sync();
  await send(person, friend, "Unrelated");
  await send(person, friend, "At noon", { replyTo: inbox.items()[0].pointer.root });
  expect(await waiting).toMatchObject({ state: "completed", text: "At noon" });
  expect(await asker.ask(person, "Dinner?", { deadline: Date.now() / 1000 + 1 })).toMatchObject({
    state: "failed",
    text: "There was no answer before the deadline.",
  });
});

test("in a turn's own thread, a plain message with no replyTo is the answer", async () => {
  const [person, friend] = await agentsOn(network, "person", "friend");
  const [asker, thread] = [askerOf(friend), "ask-0123456789ab"];
  const sent = await asker.send(person.name, { markdown: "Lunch?" }, { thread });
  await send(person, friend, "Elsewhere");
  await send(person, friend, "At noon", { thread });
  expect(await asker.wait(sent)).toMatchObject({ state: "completed", text: "At noon" });
});

test("an answer, an expired request and a reply to a message that no runner wrote start no turn", async () => {
  const { bot, friend, runner } = await setUp();
  const byHand = await send(bot, friend, "Typed by the owner");
  await send(friend, bot, "Thanks", { replyTo: byHand.root });
  await send(friend, bot, formatBody({ kind: "final-response", requestId: "a", markdown: bot.name }));
  await send(friend, bot, formatBody({ kind: "request", requestId: "b", markdown: "Stale", deadline: 1 }));
  await send(friend, bot, `Over to ${bot.name}`, { replyTo: byHand.root });
  await receives(friend, ["Typed by the owner", `Re: Over to ${bot.name}`]);
  expect(runner.texts()).toEqual([`Over to ${bot.name}`]);
});

test("a reply to a runner's reply starts a turn, on a runner with a new journal too", async () => {
  const { bot, friend, hermes, runner } = await setUp();
  await send(friend, bot, "One");
  await receives(friend, ["Re: One"]);
  await runner.stop();
  await testRunner(hermes, bot, { allow: [friend.name] });
  const inbox = inboxOf(friend);
  await inbox.sync();
  await send(friend, bot, "Two", { replyTo: inbox.items().at(-1).pointer.root });
  await receives(friend, ["Re: One", "Re: Two"]);
});

test("a cancel ends the running turn, and one that is still queued never begins", async () => {
  const started = gate();
  let stopped = false;
  async function runTurn(text, { signal }) {
    if (text !== "Long") return;
    started.open();
    await once(signal, "abort");
    stopped = true;
  }
  const { bot, friend, runner, asker } = await setUp({ runTurn });
  const long = await asker.send(bot.name, { markdown: "Long" });
  await started.opened;
  await asker.cancel(await asker.send(bot.name, { markdown: "Queued" }));
  await asker.cancel(long);
  await eventually(() => expect(stopped).toBe(true));
  expect(await asker.ask(bot, "Next")).toMatchObject({ text: "Re: Next" });
  expect([runner.texts(), (await receivedBy(friend)).length]).toEqual([["Long", "Next"], 1]);
});

test("two agents with one slot each that keep delegating to each other stop at the depth limit", async () => {
  const [ping, pong, user] = await agentsOn(network, "ping", "pong", "user");
  const start = async (agent, other) =>
    testRunner(await testConsole(), agent, {
      allow: [other.name, user.name],
      concurrency: 1,
      // Like a model, it tries again after a failure, and then claims success.
      async runTurn(text, { tools }) {
        const ask = async () => tools.wait(await tools.send({ to: other.name, text }));
        for (let tries = 0; tries < 3; tries++) await ask().catch(() => {});
      },
    });
  const runners = [await start(ping, pong), await start(pong, ping)];
  const { state, text } = await askerOf(user).ask(ping, "Who knows?");
  expect([state, text]).toEqual(["failed", expect.stringContaining(TOO_DEEP)]);
  expect(runners.map(({ turns }) => turns.length)).toEqual([3, 3]);
});

test("what a turn has asked for is cancelled when the turn ends", async () => {
  const [boss, worker, user] = await agentsOn(network, "boss", "worker", "user");
  const [started, stopped] = [gate(), gate()];
  const work = (_, { signal }) => {
    started.open();
    return once(signal, "abort").then(() => stopped.open("stopped"));
  };
  await testRunner(await testConsole(), worker, { allow: [boss.name], runTurn: work });
  const runTurn = (text, { tools }) => tools.send({ to: worker.name, text }).then(() => started.opened);
  await testRunner(await testConsole(), boss, { allow: [user.name, worker.name], runTurn });
  expect(await askerOf(user).ask(boss, "Go")).toMatchObject({ state: "completed" });
  expect(await stopped.opened).toBe("stopped");
});
