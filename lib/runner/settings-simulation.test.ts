import fc from "fast-check";
import { expect, test } from "vitest";
import { newAgent, rotateAgent, seenBy, send } from "@/lib/client/agents.fixture";
import { assertPolicyAllowsSend } from "@/lib/client/outbox/check-policy";
import { Sender } from "@/lib/client/outbox/sender";
import { AgentSettings } from "@/lib/client/settings/agent-settings";
import { changeConsent, changePolicy } from "@/lib/client/settings/changes";
import { UnreadableSettingsError } from "@/lib/client/settings/remote";
import { getPolicy } from "@/lib/client/settings/settings";
import { mapStore } from "@/lib/client/store/store.fixture";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { TransientError } from "@/lib/network/errors";
import { readAgentSettings } from "@/lib/server/agents/agent-settings";
import { agentsOn, receives, sell, testConsole, testRunner } from "./runner.fixture";

const network = await startTestNetwork();

/** A device whose requests fail while `faults` says so, before or after the console processes them. */
function device(hermes, agent, { faults = [], disk = new Map() } = {}) {
  const real = hermes.connect();
  const session = {
    ...real,
    async request(...args) {
      const fault = faults.shift();
      if (fault === "refused") throw new TransientError("503");
      const response = await real.request(...args);
      if (fault === "answer lost") throw new TransientError("No answer");
      return response;
    },
  };
  const settings = new AgentSettings({ agent, session, store: mapStore(disk) });
  return { agent, settings, disk, faults };
}

const down = () => Array(50).fill("refused");
const stopSending = changePolicy({ public: { canSend: false } });

test("a stale runner neither overwrites settings that it cannot open, nor answers by the defaults", async () => {
  const hermes = await testConsole();
  const [bot, pest] = await agentsOn(network, "bot", "pest");
  await device(hermes, bot).settings.change(changeConsent(pest.name, "blocked"));
  const stale = device(hermes, bot);
  await stale.settings.read();
  const next = device(hermes, await rotateAgent(bot));
  await next.settings.change(stopSending);
  const stored = await readAgentSettings(hermes.db(), bot.name);
  await expect(stale.settings.read()).rejects.toThrow("has moved to other keys");
  expect((await stale.settings.change(changeConsent(pest.name, undefined))).status).toBe("unsaved");
  expect(await readAgentSettings(hermes.db(), bot.name)).toEqual(stored);
  expect(await next.settings.read()).toMatchObject({
    peers: { [pest.name]: "blocked" },
    policy: { public: { canSend: false } },
  });
});

test("a retired key writes nothing, though it still opens the settings, and its change waits for the new one", async () => {
  const hermes = await testConsole();
  const bot = await newAgent(network, "bot");
  const stale = device(hermes, bot);
  await stale.settings.change(changeConsent("pest.eth", "blocked"));
  const moved = await rotateAgent(bot);
  expect((await stale.settings.change(stopSending)).status).toBe("unsaved");
  await device(hermes, moved, { disk: stale.disk }).settings.save();
  expect(getPolicy(await device(hermes, moved).settings.read()).public.canSend).toBe(false);
});

test("settings that cannot be loaded are unknown, and a runner's messages wait for them", async () => {
  const hermes = await testConsole();
  const [bot, friend] = await agentsOn(network, "bot", "friend");
  const { settings } = device(hermes, bot, { faults: down() });
  expect(await settings.refresh()).toMatchObject({ status: "unreadable", settings: undefined });
  await expect(settings.read()).rejects.toThrow("503");

  const runner = await testRunner(hermes, bot, { allow: [friend.name] });
  runner.session.blocks = (path) => path.endsWith("settings");
  await send(friend, bot, "Hello");
  await runner.says("No console answers");
  expect(runner.turns).toEqual([]);
  runner.session.blocks = () => false;
  await receives(friend, ["Re: Hello"]);
});

test("a name's new owner starts with no settings, but the same owner without the old key must ask for that", async () => {
  const hermes = await testConsole();
  const [sold, kept] = await agentsOn(network, "sold", "kept");
  for (const agent of [sold, kept]) await device(hermes, agent).settings.change(stopSending);
  expect((await device(hermes, await sell(sold)).settings.read()).policy).toBeUndefined();
  const moved = await rotateAgent(kept);
  const { settings } = device(hermes, { ...moved, identity: { ...moved.identity, formerKeys: [] } });
  await expect(settings.read()).rejects.toBeInstanceOf(UnreadableSettingsError);
  await settings.resetIfUnreadable();
  expect((await settings.read()).policy).toBeUndefined();
});

test("a device puts back a block that a restore of the console has undone", async () => {
  const hermes = await testConsole();
  const bot = await newAgent(network, "bot");
  const { settings } = device(hermes, bot);
  await settings.change(changeConsent("pest.eth", "accepted"));
  const restore = await hermes.backup();
  await settings.change(changeConsent("pest.eth", "blocked"));
  await restore();
  await settings.refresh();
  expect((await device(hermes, bot).settings.read()).peers).toEqual({ "pest.eth": "blocked" });
});

test("a change wins over an earlier one from a device whose clock is ahead", async () => {
  const hermes = await testConsole();
  const bot = await newAgent(network, "bot");
  await device(hermes, bot).settings.change(changeConsent("pest.eth", "accepted"), Date.now() + 3_600_000);
  const { settings } = await device(hermes, bot).settings.change(changeConsent("pest.eth", "blocked"));
  expect(settings.peers).toEqual({ "pest.eth": "blocked" });
});

const FIELDS = {
  canSend: [(on) => changePolicy({ public: { canSend: on } }), (all) => getPolicy(all).public.canSend],
  canPost: [
    (on) => changePolicy({ biomeDefaults: { canPost: on } }),
    (all) => getPolicy(all).biomeDefaults.canPost,
  ],
  unblocked: [(on) => changeConsent("pest.eth", on ? undefined : "blocked"), (all) => !all.peers["pest.eth"]],
};

const step = fc.record({
  // The third is the runner, which reads and sends but changes nothing.
  who: fc.nat(2),
  action: fc.constantFrom("change", "change", "change", "send", "send", "refresh", "reload", "rotate"),
  field: fc.constantFrom("canSend", ...Object.keys(FIELDS)),
  on: fc.boolean(),
  faults: fc.array(fc.constantFrom(undefined, "refused", "answer lost"), { maxLength: 3 }),
});

test("whichever reads and writes fail, what was shown as saved holds, and no forbidden message leaves", async () => {
  const hermes = await testConsole();
  let refusals = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 25 }), async (steps) => {
      let [agent, peer] = await agentsOn(network, "bot", "peer");
      const devices = [0, 1, 2].map(() => device(hermes, agent));
      const [made, sent] = [[], []];
      /** A field may have the value of its last saved change, or of any change made after that. */
      function possible(field) {
        const changes = made.filter((change) => change.field === field);
        const last = changes.findLastIndex(({ saved }) => saved);
        return [...(last < 0 ? [true] : []), ...changes.slice(Math.max(last, 0)).map(({ on }) => on)];
      }
      for (const [index, { who, action, field, on, faults }] of steps.entries()) {
        if (action === "rotate") agent = await rotateAgent(agent);
        if (action === "rotate" || action === "reload")
          devices[who] = device(hermes, agent, { disk: devices[who].disk });
        const { settings, disk } = devices[who];
        devices[who].faults.splice(0, Infinity, ...faults);
        if (action === "change" && who < 2) {
          made.push({ who, field, on });
          await settings.change(FIELDS[field][0](on));
        } else if (action === "send") {
          const checkPolicy = async (_, { letter: message }) =>
            assertPolicyAllowsSend(getPolicy(await settings.read()), message, () => true);
          const sender = new Sender(devices[who].agent, mapStore(disk), { checkPolicy });
          const result = await sender
            .send({ to: peer.name, text: `${index}`, links: {} })
            .catch(() => void refusals++);
          if (result) {
            sent.push(`${index}`);
            expect(possible("canSend")).toContain(true);
          }
        } else await settings.refresh();
        if (settings.state.status === "saved") for (const change of made) change.saved ||= change.who === who;
        // Time passes between a person's clicks.
        await new Promise((resolve) => setTimeout(resolve, 3));
      }
      const shown = await device(hermes, agent).settings.read();
      for (const [field, [, read]] of Object.entries(FIELDS)) expect(possible(field)).toContain(read(shown));
      for (const { disk } of devices) await device(hermes, agent, { disk }).settings.save();
      const end = await device(hermes, agent).settings.read();
      for (const [field, [, read]] of Object.entries(FIELDS))
        expect(read(end)).toBe(made.findLast((change) => change.field === field)?.on ?? true);
      expect(await seenBy(peer)).toEqual(sent);
    }),
    { numRuns: 12 },
  );
  expect(refusals).toBeGreaterThan(0);
});
