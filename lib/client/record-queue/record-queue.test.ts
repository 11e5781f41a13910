import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { newAgent, newBiome } from "../agents.fixture";
import { auditBiome } from "../biome-admin/audit";
import { getPinnedReader } from "../chain/chain-reader";
import { instructionsTextOf } from "../instructions/versions";
import { deliver, openOutbox } from "../outbox/outbox.fixture";
import { openSharedFile } from "../store/sqlite-file";
import { SqliteStore } from "../store/sqlite-store";
import { openDevice, writesOf } from "./device.fixture";
import { animaTarget, animusTarget } from "./publish-instructions";
import { RecordQueue } from "./record-queue";

const network = await startTestNetwork();
const [bob, carol] = await Promise.all([newAgent(network, "bob"), newAgent(network, "carol")]);

async function setUp() {
  const owner = await newAgent(network, "owner");
  const biome = await newBiome(owner, [bob]);
  const readBy = async (agent) => (await animusTarget(agent, biome.name).versions()).map(instructionsTextOf);
  const members = async () => (await biome.current()).document.members.map(({ ens }) => ens);
  return { owner, biome, readBy, members, device: openDevice(owner), writes: writesOf(owner, biome) };
}

const statuses = ({ queue }) =>
  queue.jobs.map(({ progress, waitsFor }) => (waitsFor ? "waiting" : progress.status));
const messagesOf = ({ published }) =>
  published.flatMap(({ warnings }) => warnings.map(({ message }) => message));

describe("on one device", () => {
  test("an Animus waits for a removal in another tab, and a removal seals the edit before it again", async () => {
    const { device, writes, readBy, owner } = await setUp();
    await device.add(writes.animus("first", ""));
    await device.add(writes.change({ remove: [bob.name], add: [carol.name] }));
    const tab = device.openTab();
    const { ended } = await tab.add(writes.animus("second", "first"));
    expect(device.prompts).toHaveLength(1);
    await device.confirm();
    await device.confirm();
    await expect.poll(() => device.prompts.length).toBe(1);
    await device.confirm();
    expect(await ended).toEqual({ warnings: [] });
    expect(await readBy(owner)).toEqual(["first", "first", "second"]);
    expect(await readBy(carol)).toEqual([undefined, "first", "second"]);
    expect(await readBy(bob)).toEqual(["first", undefined, undefined]);
  });

  test("what waits behind a removal that is declined and discarded is not published", async () => {
    const { device, writes, readBy, owner, biome } = await setUp();
    await device.add(writes.change({ remove: [bob.name] }));
    await device.add(writes.animus("secret"));
    const opened = openOutbox();
    const post = opened.outbox.send(
      { ...owner, records: device.queue },
      { to: biome.name, biome: true, text: "x", links: {} },
    );
    await expect.poll(() => opened.items[0]?.obstacle).toContain("being removed");
    await device.decline();
    expect(statuses(device)).toEqual(["declined", "waiting"]);
    await device.queue.discard(device.queue.jobs[0].id);
    await device.idle();
    expect(device.queue.jobs[0].progress.error).toContain(`${bob.name} was not removed`);
    expect((await post).progress.error).toContain(`${bob.name} was not removed`);
    expect([await readBy(bob), await biome.seenBy(bob)]).toEqual([[], []]);
  });

  test("a post waits for a queued removal, and goes out under the new key", async () => {
    const { device, writes, owner, biome } = await setUp();
    await device.add(writes.change({ remove: [bob.name] }));
    const post = deliver(
      { ...owner, records: device.queue },
      { to: biome.name, biome: true, text: "after", links: {} },
    );
    await device.confirm();
    await post;
    expect([await biome.seenBy(owner), await biome.seenBy(bob)]).toEqual([["after"], []]);
  });

  test("after a reload nothing prompts, and a write that the old prompt published is not made again", async () => {
    const { device, writes, members, owner, biome, readBy } = await setUp();
    await device.add(writes.change({ remove: [bob.name] }));
    await device.add(writes.animus("later"));
    const [old] = device.prompts.splice(0);
    await device.reload();
    await device.idle();
    expect([statuses(device), device.promptCount]).toEqual([["interrupted", "waiting"], 1]);
    await old.confirm();
    await device.queue.resumeMined();
    await expect.poll(() => statuses(device)).toEqual(["interrupted"]);
    expect(device.promptCount).toBe(1);
    await device.retry();
    await device.confirm();
    expect([statuses(device), await members(), await readBy(owner)]).toEqual([[], [owner.name], ["later"]]);
    expect((await biome.history()).versions).toHaveLength(2);
  });

  test("a job that waited for a rotation is signed with the new keys, and a repeated rotation runs once", async () => {
    const { device, writes, members, owner } = await setUp();
    for (const write of [
      writes.rotate(device),
      writes.rotate(device),
      writes.change({ add: [carol.name] }),
      writes.anima("mine"),
    ])
      await device.add(write);
    await device.confirmAll();
    const [identity] = device.keyring.identities;
    expect([statuses(device), identity.origin.generation, device.promptCount]).toEqual([[], 1, 3]);
    expect(await members()).toContain(carol.name);
    expect((await animaTarget({ ...owner, identity }).versions()).map(instructionsTextOf)).toEqual(["mine"]);
  });

  test("a newcomer who rotates while the prompt is declined is given the key again", async () => {
    const { device, writes, biome } = await setUp();
    const dave = await newAgent(network, "dave");
    await device.add(writes.change({ add: [dave.name] }));
    await device.decline();
    const daves = openDevice(dave, { holdsPrompts: false });
    await (await daves.queue.add(writesOf(dave, biome).rotate(daves))).ended;
    await device.retry();
    await device.confirm();
    expect((await biome.current()).document.members.at(-1).pubkey).toBe(
      daves.keyring.identities[0].keys.publicKey,
    );
  });
});

describe("in programs that share a file", () => {
  const folder = scratchFolder();
  function openProgram({ name, identity }) {
    const store = new SqliteStore(openSharedFile(join(folder, `${name}.sqlite`)), identity, { shared: true });
    return { store, queue: new RecordQueue({ network, store: () => store }) };
  }

  test("calls take turns, and one that fails leaves the queue", async () => {
    const { device, writes, owner, readBy } = await setUp();
    const { account } = device;
    const [one, two] = [openProgram(owner).queue, openProgram(owner).queue];
    const refused = await one.add(writes.change({ remove: [owner.name] }), { account });
    expect((await refused.ended).error.message).toContain("cannot be removed");
    const removal = await one.add(writes.change({ remove: [bob.name] }), { account });
    const edit = await two.add(writes.animus("after"), { account });
    for (const { ended } of [removal, edit]) {
      await expect.poll(() => device.prompts.length).toBe(1);
      await device.confirm();
      expect(await ended).toEqual({ warnings: [] });
    }
    expect([await readBy(owner), await readBy(bob)]).toEqual([["after"], [undefined]]);
  });

  test("a removal whose program was killed is not made later, and refuses the Animus behind it once", async () => {
    const { writes, owner, readBy } = await setUp();
    const { store, queue } = openProgram(owner);
    const progress = { steps: [], at: 0, status: "running" };
    store.put("record jobs", "left", {
      id: "left",
      order: 1,
      progress,
      write: writes.change({ remove: [bob.name] }),
    });
    const { account } = openDevice(owner, { holdsPrompts: false });
    const publish = async () => (await queue.add(writes.animus("text"), { account })).ended;
    expect((await publish()).error.message).toContain("was not removed");
    expect([await publish(), await readBy(bob)]).toEqual([{ warnings: [] }, ["text"]]);
  });
});

describe("from two devices", () => {
  test("an Animus that lands after a removal is sealed again, and its owner is told who can read it", async () => {
    const { device, writes, owner, biome, readBy } = await setUp();
    const other = openDevice(owner);
    await other.add(writes.animus("late"));
    await device.add(writes.change({ remove: [bob.name], add: [carol.name] }));
    await device.confirm();
    await other.confirm();
    const audit = async () => auditBiome(await getPinnedReader(network), owner.identity, biome.name);
    expect((await audit()).animusNeedsResealing).toBe(true);
    await other.confirm();
    expect([await readBy(carol), await readBy(bob)]).toEqual([
      [undefined, "late"],
      ["late", undefined],
    ]);
    expect(messagesOf(other)).toEqual([
      expect.stringMatching(new RegExp(`^Version 1 .* ${bob.name} \\(removed\\) can read`)),
    ]);
    expect(await audit()).toMatchObject({ animusNeedsResealing: false, warnings: [{ kind: "exposed" }] });
  });

  test("an edit that a re-seal undoes is published again", async () => {
    const { device, writes, owner, readBy } = await setUp();
    const other = openDevice(owner);
    await device.add(writes.animus("old"));
    await device.confirm();
    await device.add(writes.change({ remove: [bob.name] }));
    await other.add(writes.animus("new", "old"));
    await other.confirm();
    await device.confirmAll();
    expect([await readBy(owner), messagesOf(device)]).toEqual([["old", "new", "old", "new"], []]);
  });

  test("a removal is restored even under a higher version, and nobody posts until it is", async () => {
    const { device, writes, owner, biome, members } = await setUp();
    const other = openDevice(owner);
    await other.add(writes.change({ remove: [bob.name] }));
    await device.add(writes.change({ goal: "Second" }));
    await device.confirm();
    await device.add(writes.change({ add: [carol.name] }));
    await other.confirm();
    await other.decline();
    await device.confirm();
    expect(await members()).toContain(bob.name);
    await expect(biome.post(carol, "early")).rejects.toThrow(`undid the removal of ${bob.name}`);
    await device.confirm();
    expect([await members(), (await biome.current()).document.goal]).toEqual([
      [owner.name, carol.name],
      "Second",
    ]);
  });

  test("a document and an Anima that land after a rotation are signed again with the new keys", async () => {
    const { device, writes, owner, biome, members } = await setUp();
    const other = openDevice(owner);
    await other.add(writes.change({ add: [carol.name] }));
    await other.add(writes.anima("late"));
    await device.add(writes.rotate(device));
    await device.confirm();
    await other.confirm();
    await expect(biome.current()).rejects.toThrow("had retired");
    await other.confirmAll();
    const [identity] = other.keyring.identities;
    expect(identity).toEqual(device.keyring.identities[0]);
    expect(await members()).toEqual([owner.name, bob.name, carol.name]);
    expect((await animaTarget({ ...owner, identity }).versions()).map(instructionsTextOf)).toEqual([
      undefined,
      "late",
    ]);
    expect(messagesOf(other)).toEqual([expect.stringContaining("whoever has that key can read it")]);
  });
});
