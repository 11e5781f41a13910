import { encodeFunctionData } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import bytecode from "@/lib/localnet/contracts/bytecode.json";
import { deployContract } from "@/lib/localnet/deploy";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { registryAbi } from "@/lib/network/abis";
import { readRecord } from "@/lib/network/ens/records";
import { readHeadNumber } from "@/lib/network/network";
import { createKeySigner } from "@/lib/network/rpc/signer";
import {
  inboxOf,
  interceptNetwork,
  newAgent,
  newBiome,
  nodeError,
  syncAndSummarize,
} from "../../agents.fixture";
import { findBiomeKey } from "../../biomes/keys";
import { claimName } from "../../records/ens-writes";
import { runSteps } from "../../steps";
import { keyRotationSteps } from "./steps";

const network = await startTestNetwork();
const { ensRegistry } = network.config.contracts;
const deployer = generatePrivateKey();
await fundedSigner(network, deployer);

const withoutDirectory = () =>
  interceptNetwork(network, ({ method, params }) => {
    if (method === "eth_getLogs" && !params[0].address) throw nodeError(-32701, "Please specify an address");
  });

/** A biome on a resolver that no other name uses. */
async function biomeElsewhere(label, owner, members) {
  const name = `${label}.${owner.name}`;
  await claimName(network, owner.owner, name);
  const args = [
    namehash(name),
    await deployContract(network.client, deployer, bytecode.Resolver, ensRegistry),
  ];
  const data = encodeFunctionData({ abi: registryAbi, functionName: "setResolver", args });
  await owner.owner.send({ to: ensRegistry, data });
  return newBiome(owner, members, name);
}

function rotating({ name, identity, owner, seed }, at, biomes = []) {
  let identities = [identity];
  const account = {
    link: { network: at },
    wallet: owner,
    identities: () => identities,
    signerOf: ({ privateKey }) => createKeySigner(at, privateKey),
    keyring: () => ({ wallet: owner.address, seed, formerSeeds: [], identities }),
    saveIdentities(kept) {
      identities = kept;
    },
    knownBiomes: () => biomes,
  };
  return keyRotationSteps(account, { purpose: "rotate", agents: [name], retire: [identity.keys.publicKey] });
}

const oldKeyOpens = async (biome, { identity }) =>
  findBiomeKey((await biome.current()).document, identity) !== undefined;

test("with no directory, a rotation gives a new key to each biome on its resolver, posted in or known", async () => {
  const [alice, bob] = [await newAgent(network, "alice"), await newAgent(network, "bob")];
  const nearby = await newBiome(alice, [bob]);
  const posted = await biomeElsewhere("posted", alice, [bob]);
  const known = await biomeElsewhere("known", alice, [bob]);
  await posted.post(bob, "hello");
  await runSteps(rotating(alice, withoutDirectory(), [known.name, "nothing.eth", bob.name]));
  for (const biome of [nearby, posted, known]) {
    expect([await oldKeyOpens(biome, alice), await oldKeyOpens(biome, bob)]).toEqual([false, true]);
    expect((await biome.current()).document.version).toBe(2);
  }
});

test("with no directory, a member finds every biome that has a post, also one that it joins later", async () => {
  const [alice, bob] = [await newAgent(network, "alice"), await newAgent(network, "bob")];
  const inbox = inboxOf({ ...bob, network: withoutDirectory() }, { discover: true });
  const [first, second] = [await biomeElsewhere("one", alice, [bob]), await biomeElsewhere("two", alice, [])];
  await first.post(alice, "first");
  await second.post(alice, "second");
  expect(await syncAndSummarize(inbox)).toEqual(["first"]);
  await second.change({ add: [bob] });
  expect(await syncAndSummarize(inbox)).toEqual(["first", "second"]);
});

test("a biome whose document cannot be read is reported, after the new keys are published", async () => {
  const alice = await newAgent(network, "alice");
  const biome = await newBiome(alice);
  await biome.change({ goal: "Another" });
  const { root } = await biome.current();
  const download = (wanted) =>
    wanted === root ? Promise.reject(new Error("Down.")) : network.blobs.download(wanted);
  const at = { ...interceptNetwork(network, () => undefined), blobs: { ...network.blobs, download } };
  await expect(runSteps(rotating(alice, at))).rejects.toThrow(`still open ${biome.name}`);
  expect(await readRecord(network, alice.name, "hermes.pubkey")).not.toBe(alice.identity.keys.publicKey);
});

test("a rotation at a provider that has dropped old logs rekeys the known biomes, and says that there may be more", async () => {
  const alice = await newAgent(network, "alice");
  const biome = await newBiome(alice);
  const horizon = await readHeadNumber(network);
  const pruned = interceptNetwork(network, (call) =>
    call.method === "eth_getLogs" && Number(call.params[0].fromBlock) <= horizon ? [] : undefined,
  );
  await expect(runSteps(rotating(alice, pruned, [biome.name]))).rejects.toThrow("could not be found");
  expect(await oldKeyOpens(biome, alice)).toBe(false);
});
