import { expect, test } from "vitest";
import { inboxOf, newBiome, send } from "@/lib/client/agents.fixture";
import { findPendingLeaveRequest, getMembership } from "@/lib/client/conversations/biome-membership";
import { groupConversations, isMessageRequest } from "@/lib/client/conversations/conversations";
import { formatLeaveNotice } from "@/lib/client/conversations/leave-notice";
import { AgentSettings } from "@/lib/client/settings/agent-settings";
import { applySettingsChanges, setBiomeLeft } from "@/lib/client/settings/changes";
import { defaultSettings } from "@/lib/client/settings/settings";
import { mapStore } from "@/lib/client/store/store.fixture";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { agentsOn, eventually, testConsole, testRunner } from "../../runner.fixture";

const network = await startTestNetwork();

const tell = (member, owner, kind, biome) =>
  send(member, owner, formatLeaveNotice({ kind, biome: biome.name }, member.name));

async function conversationsFor(agent) {
  const inbox = inboxOf(agent, { discover: true });
  await inbox.sync();
  return groupConversations(inbox.items());
}

test("a runner ignores a biome that its agent has left, even with --allow, until that is undone", async () => {
  const hermes = await testConsole();
  const [bot, owner] = await agentsOn(network, "bot", "owner");
  const biome = await newBiome(owner, [bot]);
  const settings = new AgentSettings({ agent: bot, session: hermes.connect(), store: mapStore() });
  await settings.change(setBiomeLeft(biome.name, true));
  await settings.change({ type: "accept-own", peer: biome.name, relationshipId: "any" });
  expect((await settings.read()).peers).toEqual({});

  const runner = await testRunner(hermes, bot, { allow: [biome.name, owner.name] });
  await biome.post(owner, `@${bot.name} while away`);
  await eventually(() => expect(runner.journal.ids("handled")).toHaveLength(1));
  await settings.change(setBiomeLeft(biome.name, false));
  await biome.post(owner, `Forwarded from ${bot.name}:\n\nNot a mention`);
  await biome.post(owner, `@${bot.name} back`);
  await eventually(() => expect(runner.texts()).toEqual([`@${bot.name} back`]));
  expect(runner.strangers).toEqual([]);
});

test("a request to leave is no turn for the owner's runner, and is open until withdrawn or carried out", async () => {
  const hermes = await testConsole();
  const [owner, member, other] = await agentsOn(network, "owner", "member", "other");
  const biome = await newBiome(owner, [member]);
  const runner = await testRunner(hermes, owner, { allow: [member.name] });
  const isOpen = async (name = member.name) =>
    findPendingLeaveRequest(await biome.history(), name, await conversationsFor(owner)) !== undefined;

  await tell(member, owner, "leave-request", biome);
  await tell(other, owner, "leave-request", biome);
  expect([await isOpen(), await isOpen(other.name)]).toEqual([true, false]);
  await tell(member, owner, "leave-withdrawn", biome);
  expect(await isOpen()).toBe(false);
  await tell(member, owner, "leave-request", biome);
  await send(member, owner, "Hello");
  await eventually(() => expect(runner.turns).toMatchObject([{ text: "Hello", history: [] }]));
  expect(runner.strangers).toEqual([]);
  expect(await isOpen()).toBe(true);
  await biome.change({ remove: [member] });
  await biome.change({ add: [member] });
  expect(await isOpen()).toBe(false);
});

test("a stranger's biome is an invitation, and to decline it is not to answer the stranger", async () => {
  const [stranger, me] = await agentsOn(network, "stranger", "me");
  const biome = await newBiome(stranger, [me]);
  const statusWith = async (own) => {
    const user = { settings: { [me.name]: own }, conversations: await conversationsFor(me) };
    return getMembership(await biome.history(), user)?.status;
  };
  const left = applySettingsChanges(defaultSettings(), [{ change: setBiomeLeft(biome.name, true), at: 1 }]);
  await send(stranger, me, "Join us");
  await tell(me, stranger, "leave-request", biome);
  expect(isMessageRequest((await conversationsFor(me))[0], left, () => undefined)).toBe(true);
  expect(await statusWith(defaultSettings())).toBe("invited");
  expect(await statusWith(left)).toBe("left");
  expect(await statusWith(undefined)).toBeUndefined();
  await biome.post(me, "Hello");
  expect(await statusWith(defaultSettings())).toBe("member");
  await biome.change({ remove: [me] });
  expect(await statusWith(defaultSettings())).toBe("removed");
});
