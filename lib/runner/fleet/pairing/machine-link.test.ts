import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { EventHub } from "@/lib/client/events/event-hub";
import { identityToKeyFile } from "@/lib/client/identity/key-file";
import { randomSeed } from "@/lib/client/identity/keyring";
import { firstSeedIdentity } from "@/lib/client/identity/keys/seed-keys";
import { hasHeldKey, Machines } from "@/lib/client/machines/machines";
import { assignmentsDocument } from "@/lib/client/machines/sealed-document";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { formatPairingLink, pairingCode, parsePairingFragment } from "@/lib/protocol/pairing";
import { MachineLink } from "./machine-link";
import { createInvitation, openPairingState } from "./pairing-state";

const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 20 });

/** A console that stores documents, and lets the test read and alter them as a dishonest operator could. */
async function setUp() {
  const stored = new Map();
  const { url, requests } = await startLoopbackServer(({ path, json }) => {
    const id = path.split("/").at(-1);
    const current = stored.get(id) ?? { revision: 0, sealed: null };
    if (json && json.revision === current.revision)
      stored.set(id, { revision: json.revision + 1, sealed: json.sealed });
    return json ? { saved: json.revision === current.revision } : current;
  });
  async function newWallet(name) {
    const seeds = { seed: randomSeed(), formerSeeds: [] };
    const identity = await firstSeedIdentity(seeds, name);
    const request = (_, path, { method, json }) => fetch(url + path, { method, body: JSON.stringify(json) });
    const writer = { url, session: { async signIn() {}, request }, agents: [{ identity, signer: {} }] };
    const keyring = { ...seeds, wallet: identity.address, identities: [identity] };
    const network = { client: { request: async () => "0x1" } };
    return Object.assign(new Machines({ network, keyring: () => keyring, writer: () => writer }), {
      keyring,
    });
  }
  const [stateFolder, log] = [scratchFolder(onTestFinished), []];
  const invitation = createInvitation(stateFolder, "net");
  const link = new MachineLink({
    connection: { url, descriptor: { networkId: "net" } },
    events: Object.assign(new EventHub(), { followDocuments() {} }),
    stateFolder,
    describe: () => ({ backends: ["model"], agents: [] }),
    ownKeyFile() {},
    onAssignments() {},
    onNotice: (text) => log.push(text),
    onError: ({ message }) => log.push(message),
  });
  link.start();
  onTestFinished(() => link.stop());
  const runs = () => eventually(() => link.wake() ?? link.assigned.map(({ name }) => name));
  const says = (words) => eventually(() => link.wake() ?? log.join()).toContain(words);
  const alice = await newWallet("alice.eth");
  return { url, stored, requests, stateFolder, invitation, link, alice, newWallet, runs, says };
}

async function pairAndAssign({ alice, invitation, runs }) {
  await alice.pair(invitation);
  const [machine] = await alice.list();
  await alice.assign(["alice.eth"], { machine: machine.id, backend: "model" });
  await runs().toEqual(["alice.eth"]);
  return machine;
}

test("a link holds the invitation in its fragment, and any change to it changes the code", () => {
  const invitation = createInvitation(scratchFolder(onTestFinished), "net");
  const { hash } = new URL(formatPairingLink("http://127.0.0.1", invitation));
  expect([parsePairingFragment(hash), parsePairingFragment(hash.slice(0, -9))]).toEqual([
    invitation,
    "damaged",
  ]);
  expect(pairingCode(invitation)).toMatch(/^\d{4} \d{4}$/);
  expect(pairingCode({ ...invitation, machine: "Another" })).not.toBe(pairingCode(invitation));
});

test("a second user can neither reuse the link nor assign, even if the console forgets the first answer", async () => {
  const world = await setUp();
  const { id } = await pairAndAssign(world);
  const { invitation, stored, link, alice, runs } = world;
  const mallory = await world.newWallet("mallory.eth");
  const assign = () => mallory.assign(["mallory.eth"], { machine: id, backend: "model" });
  await expect(mallory.pair(invitation)).rejects.toThrow("has been used already");
  await expect(assign()).rejects.toThrow("no longer paired");

  stored.delete(id);
  await mallory.pair(invitation);
  await assign();
  await alice.assign(["alice.eth"], undefined);
  await runs().toEqual([]);
  expect(link.assigned).toEqual([]);
  expect(JSON.stringify(world.requests)).not.toContain(alice.keyring.identities[0].privateKey.slice(2));
});

test("an expired link is refused by the dashboard, and by the machine", async () => {
  const { alice, invitation, stateFolder, says } = await setUp();
  const expired = { ...invitation, expiresAt: 1 };
  await expect(alice.pair(expired)).rejects.toThrow("has expired");
  const { invitation: file, pairing } = openPairingState(stateFolder, "net");
  file.write({ ...file.read(), invitation: expired });
  await alice.pair(invitation);
  await says("has expired");
  expect(pairing.read()).toBeUndefined();
});

test("assignments that the console replays, alters or swaps are ignored", async () => {
  const world = await setUp();
  const { stored, alice, link, url, runs, says, requests } = world;
  const machine = await pairAndAssign(world);
  const [{ keyFile }, { id }] = [link.assigned[0], assignmentsDocument({ url }, machine.key)];
  const earlier = stored.get(id);
  await alice.assign(["alice.eth"], undefined);
  await runs().toEqual([]);

  const reads = () => requests.filter(({ path }) => path.endsWith(id)).length;
  stored.set(id, { ...earlier, revision: 99 });
  const before = reads();
  await eventually(() => link.wake() ?? reads()).toBeGreaterThan(before + 1);
  stored.set(id, stored.get(alice.reportOf(machine).id));
  await says("has been altered");
  expect([link.assigned, existsSync(keyFile)]).toEqual([[], false]);
});

test("a rotated key goes only to a machine that had the retired one", async () => {
  const world = await setUp();
  const { alice, url } = world;
  const { key } = await pairAndAssign(world);
  const [old, next] = [
    alice.keyring.identities[0],
    await firstSeedIdentity({ seed: randomSeed(), formerSeeds: [] }, "alice.eth"),
  ];
  const sent = async () =>
    (await assignmentsDocument({ url }, key).read()).value.agents[0].keyFile.privateKey;
  alice.keyring.identities = [next];
  await alice.handOver(["another key"]);
  expect(await sent()).toBe(old.privateKey);
  await alice.handOver([old.keys.publicKey]);
  expect(await sent()).toBe(next.privateKey);
});

test("a machine gets no key by reporting an agent's public key, nor one that it was made to give up", async () => {
  const world = await setUp();
  const { alice, url, invitation } = world;
  const real = identityToKeyFile(alice.keyring.identities[0]);
  const other = identityToKeyFile((await world.newWallet("mallory.eth")).keyring.identities[0]);
  await alice.pair(invitation);
  const [{ id, key }] = await alice.list();
  async function agentsSentAfter(file) {
    await alice.noteOwnAgents(id, [file]);
    return (await assignmentsDocument({ url }, key).read()).value.agents.map(({ name }) => name);
  }
  expect(await agentsSentAfter({ ...real, privateKey: other.privateKey })).toEqual([]);
  expect(
    await agentsSentAfter({ ...real, x25519: { ...other.x25519, publicKey: real.x25519.publicKey } }),
  ).toEqual([]);
  expect(await agentsSentAfter(real)).toEqual(["alice.eth"]);

  await alice.assign(["alice.eth"], undefined);
  expect(await agentsSentAfter(real)).toEqual([]);
  expect(hasHeldKey((await alice.list())[0], "alice.eth", real.x25519.publicKey)).toBe(true);
});

test("a device that lacks an agent's key leaves it in the assignments", async () => {
  const world = await setUp();
  const { alice, url } = world;
  const { id, key } = await pairAndAssign(world);
  alice.keyring.identities = [await firstSeedIdentity(alice.keyring, "bob.eth")];
  await alice.assign(["bob.eth"], { machine: id, backend: "model" });
  const { agents } = (await assignmentsDocument({ url }, key).read()).value;
  expect(agents.map(({ keyFile }) => keyFile.ensName)).toEqual(["alice.eth", "bob.eth"]);
});

test("pairing again replaces the machine's earlier entry", async () => {
  const world = await setUp();
  const { alice, stateFolder, runs } = world;
  const first = await pairAndAssign(world);
  await alice.pair(createInvitation(stateFolder, "net"));
  await runs().toEqual([]);
  expect((await alice.list()).map(({ id }) => id === first.id)).toEqual([false]);
});
