import { expect, test } from "vitest";
import { inboxOf, seenBy, send } from "@/lib/client/agents.fixture";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { newAgentPolicy, patchPolicy } from "@/lib/protocol/policy";
import { LOOP_LIMIT_NOTICE } from "@/lib/protocol/reply-status";
import { agentsOn, eventually, receivedBy, receives, testConsole, testRunner } from "../../runner.fixture";

const network = await startTestNetwork();
const DAY_MS = 86_400_000;

test("a first start begins at the current block and says so, and a later one where it left off", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  await send(friend, bot, "Old");
  const first = await testRunner(hermes, bot, { allow: [friend.name] });
  await first.says("Starting afresh");
  await send(friend, bot, "One");
  await receives(friend, ["Re: One"]);
  await first.stop();

  await send(friend, bot, "Two");
  const second = await testRunner(hermes, bot, { allow: [friend.name], folder: first.folder });
  await receives(friend, ["Re: One", "Re: Two"]);
  expect(second.turns).toMatchObject([{ text: "Two", history: ["Old", "One", "Re: One"] }]);
  expect([second.notices, second.standsBy]).toEqual([[], false]);
});

test("a stranger who is accepted days later, after a restart, gets answers to its last ten messages", async () => {
  const hermes = await testConsole();
  const [bot, stranger] = await agentsOn(network, "bot", "stranger");
  const first = await testRunner(hermes, bot);
  const texts = Array.from({ length: 11 }, (_, n) => `${n}`);
  for (const text of texts) await send(stranger, bot, text);
  await eventually(() => expect(first.strangers).toHaveLength(11));
  await first.stop();

  const second = await testRunner(hermes, bot, { folder: first.folder, now: () => Date.now() + 6 * DAY_MS });
  await eventually(() => expect(second.strangers).toHaveLength(11));
  await hermes.setConsent(bot, stranger.name, "accepted");
  await receives(
    stranger,
    texts.slice(1).map((text) => `Re: ${text}`),
  );
  expect(first.turns).toEqual([]);
  await second.says("only the last 10");
});

test("a message waits for a week at most, and after a month the journal forgets it without running it again", async () => {
  const hermes = await testConsole();
  const [bot, friend, stranger] = await agentsOn(network, "bot", "friend", "stranger");
  const silent = { allow: [friend.name], runTurn: () => ({ state: "completed" }) };
  const first = await testRunner(hermes, bot, silent);
  await send(friend, bot, "No reply needed");
  await send(stranger, bot, "Stale");
  await eventually(() => expect([first.turns.length, first.strangers.length]).toEqual([1, 1]));
  await first.stop();

  await hermes.setConsent(bot, stranger.name, "accepted");
  const second = await testRunner(hermes, bot, {
    ...silent,
    folder: first.folder,
    now: () => Date.now() + 31 * DAY_MS,
  });
  const claims = () => hermes.db().selectFrom("inbox_leases").select("cursor_block").executeTakeFirst();
  const head = Number(await network.client.request({ method: "eth_blockNumber" }));
  await eventually(async () => expect(await claims()).toEqual({ cursor_block: head }));
  expect(["handled", "held"].flatMap((shelf) => second.journal.ids(shelf))).toEqual([]);
  await send(stranger, bot, "New");
  await eventually(() => expect(second.texts()).toEqual(["New"]));
});

test("a change of policy counts at once", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const runner = await testRunner(hermes, bot, { allow: [friend.name] });
  runner.state.policy = patchPolicy(newAgentPolicy(), { public: { canSend: false } });
  await send(friend, bot, "Hello");
  await runner.says("policy does not let it be answered");
  expect(runner.turns).toEqual([]);
  runner.state.policy = newAgentPolicy();
  await receives(friend, ["Re: Hello"]);
});

test("what was blocked, rejected or failed is not in a later turn's history", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const runTurn = (text) =>
    ["rejected", "failed"].includes(text) ? { state: text, text: "So far", reason: "No." } : undefined;
  await hermes.setConsent(bot, friend.name, "blocked");
  const runner = await testRunner(hermes, bot, { runTurn });
  await send(friend, bot, "blocked");
  await eventually(() => expect(runner.journal.ids("handled")).toHaveLength(1));
  await hermes.setConsent(bot, friend.name, "accepted");
  for (const text of ["Fine", "rejected", "failed", "Go ahead"]) await send(friend, bot, text);
  await eventually(() =>
    expect(runner.turns.at(-1)).toMatchObject({ text: "Go ahead", history: ["Fine", "Re: Fine"] }),
  );
  expect(runner.texts()).not.toContain("blocked");
});

test("an answer that reads like a failure or the loop notice is still an answer, and stays in the history", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const answers = { One: "[This turn failed. No.]", Two: LOOP_LIMIT_NOTICE, Three: "Ok" };
  const runTurn = (text) => ({ state: "completed", text: answers[text] });
  const runner = await testRunner(hermes, bot, { allow: [friend.name], runTurn });
  for (const text of Object.keys(answers)) await send(friend, bot, text);
  await receives(friend, [`${answers.One}\n`, `${answers.Two}\n`, "Ok"]);
  // The fixture keeps each text's last line, which for both answers is empty.
  expect(runner.turns[2].history.toSorted()).toEqual(["", "", "One", "Two"]);
});

test("an artifact's file goes with the reply, and a log reaches neither the sender nor the console", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  function runTurn(text, { send }) {
    send({ type: "log", text: "Traceback" });
    const part =
      text === "Link"
        ? { url: "https://example.com/a" }
        : { raw: "A".repeat(Number(text)), filename: "九月.pdf" };
    send({ type: "artifact", artifact: { artifactId: "a", parts: [part] } });
    return { state: "completed", text: " Here" };
  }
  const runner = await testRunner(hermes, bot, {
    allow: [friend.name],
    runTurn,
  });
  for (const text of ["4", "2000000", "Link"]) await send(friend, bot, text);
  await receives(friend, [
    expect.stringMatching(/"markdown":"Here","files":\[\{"name":"九月\.pdf".*"size":3,/),
    "[This turn failed. The output passed the limit of 1 MiB.]",
    "[File: https://example.com/a] Here",
  ]);
  expect(JSON.stringify([runner.session.requests, await receivedBy(friend)])).not.toContain("Traceback");
});

test("two agents that mention each other stop by themselves", async () => {
  const [ping, pong] = await agentsOn(network, "ping", "pong");
  const ok = `Ok, ${ping.name}`;
  const options = {
    loopLimits: { chain: 2, streak: 50 },
    runTurn: () => ({ state: "completed", text: ok }),
  };
  const runners = [
    await testRunner(await testConsole(), ping, { ...options, allow: [pong.name] }),
    await testRunner(await testConsole(), pong, { ...options, allow: [ping.name] }),
  ];
  await send(ping, pong, "Go");
  await eventually(async () => expect(await seenBy(ping)).toContain(LOOP_LIMIT_NOTICE));
  // A new message is answered, which shows that each runner has processed all the earlier ones.
  await send(pong, ping, "Apart", { thread: "other" });
  await eventually(() => expect(runners[0].texts()).toContain("Apart"));
  await Promise.all(runners.map(({ stop }) => stop()));
  const inbox = inboxOf(ping);
  await inbox.sync();
  const unthreaded = inbox.items().flatMap(({ text, envelope }) => (envelope.thread ? [] : text));
  expect(unthreaded).toEqual(["Go", ok, ok, ok, LOOP_LIMIT_NOTICE]);
});

test("a reply is not sent to a name that was blocked during its turn", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const runTurn = () => hermes.setConsent(bot, friend.name, "blocked");
  const runner = await testRunner(hermes, bot, { allow: [friend.name], runTurn });
  await send(friend, bot, "Hello");
  await runner.says(`has blocked or left ${friend.name}`);
  await receives(friend, []);
});
