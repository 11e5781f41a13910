import fc from "fast-check";
import { expect, test } from "vitest";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { comparePositions } from "@/lib/network/rpc/logs";
import { hasMember, unwrapBiomeKey } from "@/lib/protocol/biome";
import { unseal } from "@/lib/protocol/box";
import { parseDocumentJson } from "@/lib/protocol/document";
import { readAgentHealth } from "../agents/health";
import { newAgent, newBiome } from "../agents.fixture";
import { auditBiome } from "../biome-admin/audit";
import { findOverwrittenChange } from "../biomes/conflicts";
import { findBiomeKey } from "../biomes/keys";
import { getPinnedReader } from "../chain/chain-reader";
import { getContentForRepair } from "../chain/record-versions";
import { findLatestKeys } from "../identity/keys/latest-keys";
import { latestInstructionsEdit } from "../instructions/conflicts";
import { currentInstructions } from "../instructions/versions";
import { isStopped } from "../steps";
import { openDevice, writesOf } from "./device.fixture";
import { animusTarget } from "./publish-instructions";

const network = await startTestNetwork();
const newAgentPair = (label) => Promise.all([1, 2].map(() => newAgent(network, label)));
const [leavers, joiners, stayer] = [
  await newAgentPair("leaver"),
  await newAgentPair("joiner"),
  await newAgent(network, "stayer"),
];

const on = fc.nat(1);
const action = fc.oneof(
  { weight: 3, arbitrary: fc.record({ on, remove: fc.nat(1) }) },
  { weight: 2, arbitrary: fc.record({ on, add: fc.nat(1) }) },
  { weight: 5, arbitrary: fc.record({ on, animus: fc.constant(true) }) },
  { weight: 2, arbitrary: fc.record({ on, goal: fc.constant(true) }) },
  { weight: 2, arbitrary: fc.record({ on, rotate: fc.constant(true) }) },
  { weight: 6, arbitrary: fc.record({ on, mine: fc.constant(true) }) },
);

/** Every stored text of the biome that an agent can decrypt, whether or not it reached the chain. */
function textsReadableBy({ name, identity }, biome) {
  const documents = [...network.blobs.stored.values()].map(parseDocumentJson);
  const keys = documents.flatMap(
    (each) => (each.name === biome.name && unwrapBiomeKey(each, name, [identity.keys])) || [],
  );
  return documents.flatMap((each) => (each.biomeName === biome.name && unseal(each, keys)) || []);
}

/** Requests the writes, and mines each device's transactions as `actions` says. Returns what was begun. */
async function play(owner, biome, devices, actions, order) {
  const writes = writesOf(owner, biome);
  const removed = [new Set(), new Set()];
  const texts = [];
  const ownerNow = async () => ({
    ...owner,
    identity: await findLatestKeys(await getPinnedReader(network), devices[0].keyring, owner),
  });
  for (const [step, { on, remove, add, animus, goal, rotate, mine }] of actions.entries()) {
    const device = devices[on];
    const queued = device.queue.jobs.map(({ write }) => write);
    if (mine && device.prompts.length > 0) await device.confirm();
    if (remove !== undefined) removed[on].add(leavers[remove]);
    if (remove !== undefined) await device.add(writes.change({ remove: [leavers[remove].name] }));
    if (add !== undefined) await device.add(writes.change({ add: [joiners[add].name] }));
    if (rotate) await device.add(writes.rotate(device));
    if (animus) {
      const published =
        latestInstructionsEdit(await animusTarget(await ownerNow(), biome.name).versions()).text ?? "";
      texts.push({ text: `text ${step}`, after: [...removed[on]] });
      await device.add(writes.animus(`text ${step}`, queued.findLast(({ text }) => text)?.text ?? published));
    }
    if (goal) {
      const published = getContentForRepair((await biome.history()).versions.at(-1)).document.goal;
      const from = {
        goal: queued.findLast(({ change }) => change?.goal)?.change.goal ?? published,
        rules: {},
      };
      await device.add(writes.change({ goal: `goal ${step}` }, from));
    }
  }
  for (let turn = 0; devices.some(({ queue }) => queue.jobs.length > 0); turn++) {
    expect(turn).toBeLessThan(100);
    const device = devices[turn < order.length ? order[turn] : turn % 2];
    const stopped = device.queue.jobs.find(({ progress }) => isStopped(progress));
    if (device.prompts.length > 0) await device.confirm();
    // Its author saw a conflict error, so this edit does not count as acknowledged.
    else if (/while you were editing/.test(stopped?.progress.error))
      await device.queue.discard(stopped.id).then(device.idle);
    else if (stopped) await device.retry();
  }
  return { texts, owner: await ownerNow() };
}

test("whatever two devices ask for, and however late it is mined, nothing leaks or is silently lost", async () => {
  const scenario = fc.tuple(
    fc.array(action, { minLength: 8, maxLength: 12 }),
    fc.array(on, { minLength: 8, maxLength: 8 }),
  );
  await fc.assert(
    fc.asyncProperty(scenario, async ([actions, order]) => {
      const first = await newAgent(network, "owner");
      const biome = await newBiome(first, [stayer, ...leavers]);
      const devices = [openDevice(first), openDevice(first)];
      const { texts, owner } = await play(first, biome, devices, actions, order);
      const acknowledged = devices.flatMap(({ published }) => published.map(({ write }) => write));
      const [reader, history, { document }] = [
        await getPinnedReader(network),
        await biome.history(),
        await biome.current(),
      ];
      const audit = await auditBiome(reader, owner.identity, biome.name);
      const warningsOf = (kind) => audit.warnings.flatMap((each) => (each.kind === kind ? each.message : []));
      const versions = await animusTarget(owner, biome.name).versions();
      const numberOf = (text) =>
        versions.findIndex((version) => getContentForRepair(version)?.text === text) + 1;

      // Every member change is kept, and no removed member or retired key ever had the final biome key.
      const gone = leavers.filter((_, index) => actions.some(({ remove }) => remove === index));
      const added = joiners.filter((_, index) => actions.some(({ add }) => add === index));
      const members = [owner, stayer, ...leavers, ...added].filter((agent) => !gone.includes(agent));
      expect(document.members.map(({ ens }) => ens).sort()).toEqual(members.map(({ name }) => name).sort());
      expect([findOverwrittenChange(history), audit.animusNeedsResealing]).toEqual([undefined, false]);
      expect((await readAgentHealth(reader, owner.identity)).records.every(({ ok }) => ok)).toBe(true);
      const retired = owner.identity.formerKeys.map((keys) => ({ name: owner.name, keys, formerKeys: [] }));
      expect(retired.length > 0).toBe(actions.some(({ rotate }) => rotate));
      for (const outsider of [...gone.map(({ identity }) => identity), ...retired])
        for (const version of history.versions)
          expect(findBiomeKey(getContentForRepair(version).document, outsider)).not.toEqual(
            findBiomeKey(document, owner.identity),
          );

      // A removed member cannot read edits begun later on the same device. Other leaks produce a warning.
      for (const leaver of gone) {
        const open = textsReadableBy(leaver, biome);
        const removal = history.versions.find(
          (version) => !hasMember(getContentForRepair(version).document, leaver.name),
        );
        for (const { text, after } of texts) {
          if (after.includes(leaver)) expect(open).not.toContain(text);
          const landed = versions[numberOf(text) - 1];
          const isExposed =
            open.includes(text) && landed && comparePositions(landed.position, removal.position) > 0;
          const notice = new RegExp(`^Version ${numberOf(text)} .*${leaver.name} \\(removed`);
          expect(warningsOf("exposed").some((message) => notice.test(message))).toBe(Boolean(isExposed));
        }
      }

      // An acknowledged edit is current, was the base of a later one, or is named in a warning.
      const currentAnimus = currentInstructions(
        await animusTarget(stayer, biome.name).versions(),
        "The Animus",
      );
      for (const { text, change } of acknowledged) {
        if (text && text !== currentAnimus && !acknowledged.some(({ basedOn }) => basedOn === text)) {
          const numbers = versions.flatMap((version, index) =>
            getContentForRepair(version)?.text === text ? index + 1 : [],
          );
          expect(warningsOf("replaced").join()).toMatch(
            new RegExp(`replaced version (${numbers.join("|")}),`),
          );
        }
        const goal = change?.goal;
        if (goal && goal !== document.goal && !acknowledged.some(({ from }) => from?.goal === goal))
          expect(warningsOf("replaced").join()).toContain(`“${goal}”`);
      }
    }),
    { numRuns: Number(process.env.TEST_RUNS ?? 10), endOnFailure: true },
  );
}, 600_000);
