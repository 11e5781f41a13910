import { encodeFunctionData, namehash, parseAbi, zeroAddress } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { agentKeysFromPrivateKey } from "@/lib/protocol/keys";
import { newAgent, rotateAgent, seenBy, send } from "../agents.fixture";
import { getPinnedReader } from "../chain/chain-reader";
import { unlockSteps } from "../identity/keyring";
import { nextSeedIdentity } from "../identity/keys/seed-keys";
import { openDevice } from "../record-queue/device.fixture";
import { toAccountAgent } from "../records/account";
import { identityToRecords, publishRecords, registrationSteps } from "../records/ens-writes";
import { runSteps } from "../steps";
import { readAgentStatus } from "./status";

const network = await startTestNetwork();
const stranger = await agentKeysFromPrivateKey(generatePrivateKey());

async function unlock(wallet) {
  const { steps, keyring } = unlockSteps(network, wallet);
  await runSteps(steps);
  return keyring();
}

/** An agent whose keys come from its wallet's unlock signature. */
async function ownAgent() {
  const owner = await fundedSigner(network);
  return newAgent(network, "own", { owner, seed: (await unlock(owner)).seed });
}

const statusOn = async ({ keyring, account }) =>
  readAgentStatus(await getPinnedReader(network), keyring, toAccountAgent(account, keyring.identities[0]));
const run = async ({ queue }, write) => (await queue.add(write)).ended;
const setRecords = ({ owner, name }, values) => publishRecords(network, owner, name, values);

test.each([
  ["a changed addr", () => ({ addr: stranger.address }), 0],
  ["a cleared addr", () => ({ addr: zeroAddress }), 0],
  ["an addr that points to the wallet", ({ owner }) => ({ addr: owner.address }), 0],
  ["another key", () => ({ "hermes.pubkey": stranger.keys.publicKey }), 0],
  ["no records", () => ({ addr: zeroAddress, "hermes.pubkey": "", "hermes.inbox": "" }), 1],
])("an agent with %s is there after an unlock, and is repaired", async (_, damage, generation) => {
  const agent = await ownAgent();
  await setRecords(agent, damage(agent));
  const { identities } = await unlock(agent.owner);
  expect(identities).toEqual([agent.identity]);
  const device = openDevice(agent, { holdsPrompts: false });
  const { state, repair } = await statusOn(device);
  expect(state).toBe("broken");
  expect(await run(device, { kind: "keys", ...repair })).toEqual({ warnings: [] });
  expect([(await statusOn(device)).state, device.promptCount]).toEqual(["sound", 1]);
  expect(device.keyring.identities[0].origin.generation).toBe(generation);
});

test("a name transferred to another owner is not offered a repair, and is gone after an unlock", async () => {
  const agent = await ownAgent();
  await setRecords(agent, { addr: stranger.address });
  const abi = parseAbi(["function setOwner(bytes32 node, address owner)"]);
  const data = encodeFunctionData({ abi, args: [namehash(agent.name), stranger.address] });
  await agent.owner.send({ to: network.config.contracts.ensRegistry, data });
  expect((await statusOn(openDevice(agent))).state).toBe("not-yours");
  expect((await unlock(agent.owner)).identities).toEqual([]);
});

test("a device that has missed a rotation neither repairs nor funds the retired keys", async () => {
  const agent = await ownAgent();
  const device = openDevice(agent, { holdsPrompts: false });
  const next = await rotateAgent(agent);
  expect((await statusOn(device)).state).toBe("rotated");
  const repair = { kind: "keys", purpose: "repair", agents: [agent.name], retire: [] };
  expect(await run(device, repair)).toEqual({ warnings: [] });
  expect([device.keyring.identities, device.promptCount]).toEqual([[next.identity], 0]);

  const replaced = await nextSeedIdentity(
    { seed: generatePrivateKey(), formerSeeds: [agent.seed] },
    next.identity,
  );
  await setRecords(agent, identityToRecords(network, replaced));
  expect((await statusOn(device)).state).toBe("other-keys");
  for (const write of [repair, { kind: "top-up", agent: agent.name }]) {
    expect((await run(device, write)).error.message).toContain("has moved to other keys");
    await device.queue.discard(device.queue.jobs[0].id);
  }
});

test("an imported agent whose name the wallet owns rotates to a key that its file cannot derive", async () => {
  const own = await ownAgent();
  const name = `imported.${own.name}`;
  const identity = {
    name,
    ...(await agentKeysFromPrivateKey(generatePrivateKey())),
    formerKeys: [],
    formerAddresses: [],
  };
  await runSteps(
    registrationSteps({ network, owner: own.owner, name, claim: true, identity: () => identity }),
  );
  await send(own, { name }, "before");
  const device = openDevice({ ...own, identity }, { holdsPrompts: false });
  await run(device, { kind: "keys", purpose: "replace", agents: [name], retire: [identity.keys.publicKey] });
  await send(own, { name }, "after");
  const [moved] = device.keyring.identities;
  expect(moved).toMatchObject({ origin: { generation: 0 }, formerAddresses: [identity.address] });
  expect(await seenBy({ network, identity: moved })).toEqual(["before", "after"]);
  expect(await seenBy({ network, identity })).not.toContain("after");
  expect(await statusOn(device)).toMatchObject({ state: "sound", unfinished: false, lowOnGas: false });
});
