import { expect, test } from "vitest";
import { scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { RecordHistory } from "@/lib/network/ens/history/record-history";
import { readHeadNumber } from "@/lib/network/network";
import { namehash } from "@/lib/protocol/namehash";
import { RECORD_KEY } from "@/lib/protocol/records";
import { inboxOf, interceptNetwork, newAgent, newBiome, rotateAgent, send } from "../agents.fixture";
import { currentBiomeVersion, readBiomeHistory } from "../biomes/history";
import { createFileCache } from "../cache/file-cache";
import { currentInstructions, readAnimaVersions } from "../instructions/versions";
import { animaTarget, publishInstructionsSteps } from "../record-queue/publish-instructions";
import { runSteps } from "../steps";
import { ChainReader, getPinnedReader } from "./chain-reader";

const network = await startTestNetwork();
const setAnima = (agent, text) => runSteps(publishInstructionsSteps(animaTarget(agent), agent.owner, text));

/** A new connection, with nothing kept, that lists its downloads. */
function coldNetwork() {
  const downloads = [];
  const download = (root) => {
    downloads.push(root);
    return network.blobs.download(root).then((bytes) => bytes.slice());
  };
  return { ...interceptNetwork(network, () => {}), blobs: { ...network.blobs, download }, downloads };
}

test("the current Anima is read without its earlier versions", async () => {
  const agent = await newAgent(network, "edited");
  for (const text of ["one", "two", "three"]) await setAnima(agent, text);
  const cold = coldNetwork();
  const versions = await readAnimaVersions(await getPinnedReader(cold), agent.identity, { onlyLast: true });
  expect([currentInstructions(versions, "It"), cold.downloads.length]).toEqual(["three", 1]);
});

test("a biome's history is kept across blocks, until the biome, its owner's keys or the chain change", async () => {
  const [owner, member] = [await newAgent(network, "owner"), await newAgent(network, "member")];
  const biome = await newBiome(owner, [member]);
  await biome.change({ goal: "Second" });
  const kept = await biome.history();
  await biome.post(member, "hello");
  expect(await biome.history()).toBe(kept);

  const before = await readHeadNumber(network);
  await biome.change({ remove: [member] });
  expect((await biome.current()).document.members).toHaveLength(1);
  await network.rollBack((await readHeadNumber(network)) - before);
  expect((await biome.current()).document.members).toHaveLength(2);

  const beforeRotation = await biome.history();
  const rotated = await rotateAgent(owner);
  expect(rotated.identity.address).not.toBe(owner.identity.address);
  expect(await biome.history()).not.toBe(beforeRotation);
});

test("a new process reads a biome from its cache, signers and all", async () => {
  const owner = await newAgent(network, "cached");
  const biome = await newBiome(owner);
  await biome.change({ goal: "Second" });
  const cache = createFileCache(scratchFolder());
  async function read() {
    const cold = coldNetwork();
    const { reader } = await new ChainReader(cold, cache).snapshot();
    const history = await readBiomeHistory(reader, biome.name);
    return {
      history,
      downloads: cold.downloads.length,
      signer: await reader.signers.load(currentBiomeVersion(history).root),
    };
  }
  const first = await read();
  expect(first).toMatchObject({ downloads: 2, signer: owner.identity.address });
  expect(await read()).toEqual({ ...first, downloads: 0 });
});

test("a reader of an earlier block sees none of the changes that a later reader has loaded", async () => {
  const agent = await newAgent(network, "raced");
  await setAnima(agent, "old");
  const earlier = await readHeadNumber(network);
  await setAnima(agent, "new");
  const history = new RecordHistory(network);
  const all = await history.changes(agent.name, RECORD_KEY.anima, await readHeadNumber(network));
  expect(all).toHaveLength(2);
  expect(await history.changes(agent.name, RECORD_KEY.anima, earlier)).toEqual(all.slice(0, 1));
});

test("a failed read is not kept for the next snapshot of the same block", async () => {
  const agent = await newAgent(network, "flaky");
  let isDown = false;
  const flaky = interceptNetwork(network, ({ method }) => {
    if (isDown && method === "eth_call") throw new Error("Down");
  });
  const reader = await getPinnedReader(flaky);
  isDown = true;
  await expect(reader.records(agent.name)).rejects.toThrow();
  isDown = false;
  expect((await (await getPinnedReader(flaky)).records(agent.name)).address).toBe(agent.identity.address);
});

test("a block concerns an inbox if it has that inbox's messages, or may hold anything else", async () => {
  const [alice, bob] = [await newAgent(network, "alice"), await newAgent(network, "bob")];
  await send(alice, bob, "hello");
  const inbox = inboxOf(alice);
  const strangers = [namehash(bob.name), bob.identity.address.toLowerCase()];
  const syncing = inbox.sync();
  expect(inbox.concerns(strangers)).toBe(true);
  await syncing;
  await expect.poll(() => inbox.concerns(strangers)).toBe(false);
  for (const parties of [undefined, [namehash(alice.name)], [alice.identity.address.toLowerCase()]])
    expect(inbox.concerns(parties)).toBe(true);
});
