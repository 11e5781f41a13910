import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { newBiome, rotateAgent, send } from "@/lib/client/agents.fixture";
import { changeBiomeSteps } from "@/lib/client/biome-admin/steps";
import { AgentSettings } from "@/lib/client/settings/agent-settings";
import { runSteps } from "@/lib/client/steps";
import { mapStore } from "@/lib/client/store/store.fixture";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { withDmOwnerCheck } from "../backends/dm";
import {
  agentsOn,
  eventually,
  receives,
  sell,
  takeOver,
  testConsole,
  testRunner,
  transfer,
} from "../runner.fixture";
import { parseAllowedName, pinAllowedOwners, readAdmissionRules } from "./rules";

const network = await startTestNetwork();

const ownerOf = ({ owner }) => owner.address.toLowerCase();
const hears = (runner, text) =>
  eventually(() => runner.turns.find((each) => each.text === text) ?? expect.fail(text));
const meets = (runner, stranger) => eventually(() => expect(runner.strangers).toContainEqual(stranger));

test("a new owner is a stranger, and a rotation changes nothing, for an acceptance that names no owner", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  await hermes.setConsent(bot, friend.name, "accepted", { withOwner: false });
  const runner = await testRunner(hermes, bot);
  await send(friend, bot, "Secret");
  await receives(friend, ["Re: Secret"]);
  const again = await rotateAgent(friend);
  await send(again, bot, "Rotated");
  await receives(again, ["Re: Secret", "Re: Rotated"]);
  // The id that version 0.1.0 gave this conversation.
  const contextId = createHash("sha256")
    .update(`["${bot.name}","${friend.name}",null,null]`)
    .digest("hex")
    .slice(0, 32);
  expect(runner.turns).toEqual([
    { text: "Secret", contextId, history: [] },
    { text: "Rotated", contextId, history: ["Secret", "Re: Secret"] },
  ]);

  const buyer = await sell(again);
  await send(buyer, bot, "What was said?");
  await meets(runner, { name: friend.name, owner: ownerOf(buyer) });
  expect(runner.turns).toHaveLength(2);
  await hermes.setConsent(bot, friend.name, "accepted");
  const first = await hears(runner, "What was said?");
  expect(first.history).toEqual([]);
  expect(first.contextId).not.toBe(contextId);
  await eventually(async () => expect(runner.journal.ids("sent")).toHaveLength(3));
  await send(await rotateAgent(buyer), bot, "More");
  expect(await hears(runner, "More")).toMatchObject({
    contextId: first.contextId,
    history: ["What was said?", "Re: What was said?"],
  });
});

test("what the old key writes before addr changes, and its acceptance, are not the new owner's", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const runner = await testRunner(hermes, bot, { allow: [friend.name] });
  const wallet = await transfer(network, friend.owner, friend.name);
  await send(friend, bot, "Still me");
  await meets(runner, { name: friend.name, owner: wallet.address.toLowerCase() });
  await hermes.setConsent(bot, friend.name, "accepted");
  await receives(friend, ["Re: Still me"]);

  await send(await takeOver(friend, wallet), bot, "New");
  await eventually(() => expect(runner.strangers).toHaveLength(2));
  await hermes.setConsent(bot, friend.name, "accepted");
  expect((await hears(runner, "New")).history).toEqual([]);
  expect(new Set(runner.turns.map(({ contextId }) => contextId)).size).toBe(2);
});

test("--allow keeps to the first owner after a restart and with a new journal, until the next is named", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const first = await testRunner(hermes, bot, { allow: [friend.name] });
  await first.stop();
  await send(friend, bot, "From the seller");
  const buyer = await sell(friend);
  await send(buyer, bot, "From the buyer");
  for (const folder of [first.folder, undefined]) {
    const runner = await testRunner(hermes, bot, { allow: [friend.name], folder });
    await meets(runner, { name: friend.name, owner: ownerOf(buyer) });
    await runner.says("a name has changed hands since it was sent");
    await runner.stop();
    expect(runner.turns).toEqual([]);
  }
  const last = await testRunner(hermes, bot, {
    allow: [`${friend.name}=${buyer.owner.address}`],
    folder: first.folder,
  });
  await eventually(() => expect(last.turns).toMatchObject([{ text: "From the buyer", history: [] }]));
  expect(() => parseAllowedName("friend.eth=bob")).toThrow("the address of the name's owner");
});

test("neither a member's name nor a biome's passes on its acceptance, history or context", async () => {
  const hermes = await testConsole();
  const [bot, store, member] = await agentsOn(network, "bot", "keeper", "member");
  const biome = await newBiome(store, [bot, member]);
  const runner = await testRunner(hermes, bot, {
    allow: [biome.name],
    runTurn: () => ({ state: "completed" }),
  });
  const post = async (from, text) =>
    biome.post(from, `@${bot.name}\n${text}`).then(() => `@${bot.name}\n${text}`);
  const original = await hears(runner, await post(member, "Secret"));

  const buyer = await sell(member);
  await biome.change({ add: [buyer] });
  const bought = await post(buyer, "Bought");
  await meets(runner, { name: member.name, owner: ownerOf(buyer) });
  expect(await hears(runner, await post(store, "As before"))).toMatchObject({
    contextId: original.contextId,
    history: ["Secret"],
  });
  await hermes.setConsent(bot, member.name, "accepted");
  expect((await hears(runner, bought)).history).toEqual([]);

  const writer = await transfer(network, store.owner, biome.name);
  await runSteps(changeBiomeSteps({ ...biome.keeperOf(store), writer }, { goal: "Mine now" }));
  const taken = await post(store, "Taken");
  await meets(runner, { name: biome.name, owner: writer.address.toLowerCase() });
  await hermes.setConsent(bot, biome.name, "accepted");
  expect((await hears(runner, taken)).history).toEqual([]);
  expect(new Set(runner.turns.map(({ contextId }) => contextId)).size).toBe(3);
});

test("when the agent's own name changes hands, its acceptances and contexts stay behind", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  await hermes.setConsent(bot, friend.name, "accepted");
  const runner = await testRunner(hermes, bot);
  await send(friend, bot, "Before");
  await receives(friend, ["Re: Before"]);
  await transfer(network, bot.owner, bot.name);
  await send(friend, bot, "After");
  await meets(runner, { name: friend.name, owner: ownerOf(friend) });
  await hermes.setConsent(bot, friend.name, "accepted");
  const after = await hears(runner, "After");
  expect([after.history, after.contextId === runner.turns[0].contextId]).toEqual([[], false]);
});

test("--dm gives no turn to its target's new owner, and takes no answer from one", async () => {
  const hermes = await testConsole();
  const [bot, target] = await agentsOn(network, "bot", "target");
  const { journal } = await testRunner(hermes, bot, { tasksOnly: true });
  const settings = new AgentSettings({ agent: bot, session: hermes.connect(), store: mapStore() });
  const client = { agent: bot, settings, readSettings: () => settings.read() };
  const allowed = [{ name: target.name }];
  const pins = await pinAllowedOwners(client, journal, allowed);
  const [passed, answers] = [[], []];
  async function runTurn({ prompt }, { send }) {
    passed.push(prompt);
    if (prompt === "Sold meanwhile") await sell(target);
    send({ type: "text", text: `Re: ${prompt}` });
    return { state: "completed" };
  }
  const rules = () => readAdmissionRules(client, { allowed, pins });
  const backend = withDmOwnerCheck({ runTurn }, target.name, { agent: bot, journal, rules, onStranger() {} });
  const ask = (prompt) => backend.runTurn({ prompt }, { send: ({ text }) => answers.push(text) });
  await ask("First");
  await expect(ask("Sold meanwhile")).rejects.toThrow("has changed hands");
  await expect(ask("Private")).rejects.toThrow("has changed hands");
  await hermes.setConsent(bot, target.name, "accepted");
  await ask("Accepted");
  expect(passed).toEqual(["First", "Sold meanwhile", "Accepted"]);
  expect(answers).toEqual(["Re: First", "Re: Accepted"]);
});
