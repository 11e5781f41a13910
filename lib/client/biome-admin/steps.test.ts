import { encodeFunctionData, namehash, parseAbi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { readHeadNumber } from "@/lib/network/network";
import { namesOf, newAgent, newBiome, rotateAgent } from "../agents.fixture";
import { findOverwrittenChange } from "../biomes/conflicts";
import { instructionsTextOf } from "../instructions/versions";
import { animaTarget, publishInstructionsSteps } from "../record-queue/publish-instructions";
import { createUnqueuedJob } from "../records/job-context";
import { runSteps } from "../steps";
import { changeBiomeSteps } from "./steps";

const network = await startTestNetwork();
const [owner, bob, carol, dave] = await Promise.all([1, 2, 3, 4].map(() => newAgent(network, "agent")));
const membersOf = async (biome) => (await biome.current()).document.members.map(({ ens }) => ens);

/** A wallet whose first prompt stays open until `meanwhile` has happened. */
function slowWallet(meanwhile) {
  let pending = meanwhile;
  async function send(call) {
    const work = pending;
    pending = undefined;
    await work?.();
    return owner.owner.send(call);
  }
  return { ...owner.owner, send };
}

test("any number of changes are one transaction, and an empty change sends none", async () => {
  const biome = await newBiome(owner, [bob]);
  const before = await readHeadNumber(network);
  await biome.change({ add: [carol, dave], remove: [bob], goal: "New" });
  await biome.change({ add: [carol], remove: [bob] });
  expect(await readHeadNumber(network)).toBe(before + 1);
  expect(await membersOf(biome)).toEqual(namesOf([owner, carol, dave]));
});

test("a change that was signed before another landed is applied on top of it", async () => {
  const biome = await newBiome(owner, [bob]);
  const steps = changeBiomeSteps(biome.keeperOf(owner), { add: [carol.name] });
  await runSteps(steps.slice(0, 1));
  await biome.change({ remove: [bob] });
  await runSteps(steps);
  expect(await membersOf(biome)).toEqual(namesOf([owner, carol]));
});

test.each([true, false])(
  "a removal that lands during another's prompt is put back, or reported (finishes: %s)",
  async (finishes) => {
    const biome = await newBiome(owner, [bob]);
    const writer = slowWallet(() => biome.change({ remove: [bob], add: [dave] }));
    const steps = changeBiomeSteps({ owner, writer, name: biome.name }, { add: [carol.name] });
    await runSteps(finishes ? steps : steps.slice(0, 2));
    if (!finishes) {
      const lost = findOverwrittenChange(await biome.history());
      expect(lost).toMatchObject({ add: [dave.name], remove: [bob.name] });
      await runSteps(changeBiomeSteps(biome.keeperOf(owner), lost));
    }
    expect(findOverwrittenChange(await biome.history())).toBeUndefined();
    expect(await membersOf(biome)).toEqual(namesOf([owner, dave, carol]));
    await biome.post(owner, "without bob");
    expect(await biome.seenBy(bob)).toEqual([]);
  },
);

test("two edits of the goal conflict", async () => {
  const biome = await newBiome(owner);
  await biome.change({ goal: "Theirs" });
  const steps = changeBiomeSteps(biome.keeperOf(owner), { goal: "Mine" }, { goal: "Test", rules: {} });
  await expect(runSteps(steps)).rejects.toThrow("Someone changed the goal");
});

test("only the owner changes a biome, and cannot leave it", async () => {
  const biome = await newBiome(owner, [bob]);
  await expect(biome.change({ add: [carol] }, bob)).rejects.toThrow("its owner, can change");
  await expect(biome.change({ remove: [owner] })).rejects.toThrow("cannot be removed");
  await expect(biome.change({ add: [{ name: "nobody.eth" }] })).rejects.toThrow("nobody.eth does not exist");
});

test("an Anima that changes before or during the prompt is reported, and kept among the versions", async () => {
  async function publish(text, basedOn, writer = owner.owner) {
    const job = createUnqueuedJob();
    await runSteps(publishInstructionsSteps(animaTarget(owner), writer, text, basedOn, job));
    return job.warnings.map(({ message }) => message);
  }
  expect(await publish("one", "")).toEqual([]);
  await expect(publish("stale", "")).rejects.toThrow("changed while you were editing");
  const writer = slowWallet(() => publish("two", "one"));
  expect(await publish("three", "one", writer)).toEqual([
    expect.stringContaining("version 3 replaced version 2"),
  ]);
  expect((await animaTarget(owner).versions()).map(instructionsTextOf)).toEqual(["one", "two", "three"]);
});

test("a member's rotation is adopted, but its name's new owner is not given the key until it is added", async () => {
  const [seller, rotating] = await Promise.all([newAgent(network, "seller"), newAgent(network, "rotating")]);
  const biome = await newBiome(owner, [seller, rotating]);
  const wallet = await fundedSigner(network);
  const abi = parseAbi(["function setOwner(bytes32 node, address owner)"]);
  const data = encodeFunctionData({ abi, args: [namehash(seller.name), wallet.address] });
  await seller.owner.send({ to: network.config.contracts.ensRegistry, data });
  await biome.change({ goal: "While the name still has the seller's keys" });
  const buyer = await rotateAgent({ ...seller, owner: wallet, seed: generatePrivateKey() });
  await rotateAgent(rotating);
  await biome.change({ goal: "Afterwards" });
  expect(await membersOf(biome)).toEqual(namesOf([owner, rotating]));
  await biome.change({ add: [buyer] });
  await rotateAgent(buyer);
  await biome.change({});
  expect(await membersOf(biome)).toEqual(namesOf([owner, rotating, buyer]));
});
