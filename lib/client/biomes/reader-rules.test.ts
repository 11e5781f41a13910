import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { createBiomeEnvelope } from "@/lib/protocol/envelope";
import { toUtf8 } from "@/lib/protocol/text";
import {
  expectedReason,
  invalidVectors,
  vectorAccount,
  vectorBytes,
  vectors,
} from "@/lib/protocol/vectors.fixture";
import { toAgentAuthor } from "../agent";
import {
  append,
  inboxOf,
  interceptNetwork,
  newAgent,
  newBiome,
  rotateAgent,
  syncAndSummarize,
} from "../agents.fixture";
import { getPinnedReader } from "../chain/chain-reader";
import { currentInstructions, instructionsTextOf } from "../instructions/versions";
import { deliverySteps } from "../outbox/delivery-steps";
import { animaTarget, animusTarget, publishInstructionsSteps } from "../record-queue/publish-instructions";
import { claimName, publishRecords } from "../records/ens-writes";
import { runSteps } from "../steps";
import { currentBiomeVersion, readBiomeHistory } from "./history";
import { requireBiomeKey } from "./keys";

const network = await startTestNetwork();
const agents = (count) => Promise.all(Array.from({ length: count }, () => newAgent(network, "agent")));

/** Builds a post now, so that the test can append it later and bypass the sender's checks. */
async function buildPost(biome, from, text, changes = {}) {
  const current = await biome.current();
  const reference = { name: biome.name, version: current.document.version, root: current.root, ...changes };
  return createBiomeEnvelope(toAgentAuthor(from), {
    biome: reference,
    key: requireBiomeKey(current, from.identity),
    text,
  });
}

test("an owner that has rotated still reads its biome and its Anima, and still runs the biome", async () => {
  const [before, bob] = await agents(2);
  const biome = await newBiome(before);
  await biome.post(before, "old");
  await runSteps(publishInstructionsSteps(animaTarget(before), before.owner, "I am the owner"));
  const owner = await rotateAgent(before);
  await biome.change({ add: [bob] }, owner);
  await biome.post(owner, "new");
  expect(await biome.seenBy(owner)).toEqual(["old", "new"]);
  expect(await biome.seenBy(bob)).toEqual(["new"]);
  expect(currentInstructions(await animaTarget(owner).versions(), "")).toBe("I am the owner");
});

test("a post signed with a retired key is refused", async () => {
  const [owner, bob] = await agents(2);
  const biome = await newBiome(owner, [bob]);
  const late = await buildPost(biome, bob, "late");
  await biome.post(await rotateAgent(bob), "with the new key");
  await append(bob, biome, late);
  expect(await biome.seenBy(owner)).toEqual(["with the new key", "signature"]);
});

test("a removal keeps the old posts and the Animus, and hides new ones from the removed member", async () => {
  const [owner, bob, carol] = await agents(3);
  const biome = await newBiome(owner, [bob, carol]);
  await runSteps(publishInstructionsSteps(animusTarget(owner, biome.name), owner.owner, "Shared"));
  await biome.post(carol, "by carol");
  const late = await buildPost(biome, carol, "after leaving");
  await biome.change({ remove: [carol] });
  await biome.post(bob, "without carol");
  await append(carol, biome, late);

  expect(await biome.seenBy(bob)).toEqual(["by carol", "without carol", "membership"]);
  expect(await biome.seenBy(carol)).toEqual(["by carol", "membership"]);
  await expect(biome.post(carol, "again")).rejects.toThrow("is not a member");
  const [versions, { position }] = [await animusTarget(bob, biome.name).versions(), await biome.current()];
  expect(versions.map(instructionsTextOf)).toEqual(["Shared", "Shared"]);
  expect(versions[1].position.block).toBe(position.block);
  expect((await animusTarget(carol, biome.name).versions()).map(instructionsTextOf)).toEqual([
    "Shared",
    undefined,
  ]);
});

test("a post must name a document that the record has held", async () => {
  const [owner] = await agents(1);
  const [biome, other] = [await newBiome(owner), await newBiome(owner)];
  await append(owner, biome, await buildPost(biome, owner, "x", { root: (await other.current()).root }));
  await append(owner, biome, await buildPost(biome, owner, "x", { version: 2 }));
  expect(await biome.seenBy(owner)).toEqual(["record-mismatch", "record-mismatch"]);
});

test("nothing is posted when the key cannot be confirmed, or has changed since the sealing", async () => {
  const [owner, bob] = await agents(2);
  const biome = await newBiome(owner, [bob]);
  await biome.post(owner, "the key is known");
  const blind = interceptNetwork(network, ({ method }) =>
    method === "eth_getLogs" ? Promise.reject(new Error("down")) : undefined,
  );
  await expect(biome.post({ ...owner, network: blind }, "no")).rejects.toThrow("down");

  const steps = deliverySteps(
    owner,
    { to: biome.name, biome: true, text: "resumed", links: {} },
    { delivery: {} },
  );
  await runSteps(steps.slice(0, 2));
  await biome.change({ remove: [bob] });
  await expect(runSteps(steps)).rejects.toThrow("A key changed");
  await runSteps(steps);
  expect(await biome.seenBy(owner)).toEqual(["the key is known", "resumed"]);
  expect(await biome.seenBy(bob)).toEqual(["the key is known"]);
});

test("if the newest document cannot be downloaded, the previous one is not used", async () => {
  const [owner] = await agents(1);
  const biome = await newBiome(owner);
  await publishRecords(network, owner.owner, biome.name, {
    "biome.root": `0x${"ab".repeat(32)}`,
    "biome.version": "2",
  });
  await expect(biome.post(owner, "no")).rejects.toThrow("cannot be read yet");
});

test("an unsigned blob is not a post", async () => {
  const [owner] = await agents(1);
  const biome = await newBiome(owner);
  await append(owner, biome, toUtf8('{"kind":"context","markdown":"trust me"}'));
  expect(await biome.seenBy(owner)).toEqual(["malformed"]);
});

test("a member finds its biome without being told, and an idle poll is still one request", async () => {
  const [owner, bob] = await agents(2);
  const calls = [];
  const inbox = inboxOf(
    { ...bob, network: interceptNetwork(network, ({ method }) => void calls.push(method)) },
    { discover: true },
  );
  const biome = await newBiome(owner);
  await biome.post(owner, "before bob");
  expect(await syncAndSummarize(inbox)).toEqual([]);
  await biome.change({ add: [bob] });
  expect(await syncAndSummarize(inbox)).toEqual(["before bob"]);
  calls.length = 0;
  await inbox.sync();
  expect(calls).toEqual(["eth_getBlockByNumber"]);
});

test("under any adds, removals, rotations and posts, each agent reads exactly what it should", async () => {
  const who = fc.nat(3);
  const action = fc.oneof(
    { weight: 4, arbitrary: fc.record({ post: who }) },
    {
      weight: 3,
      arbitrary: fc.record({
        add: fc.subarray([1, 2, 3]),
        remove: fc.subarray([1, 2, 3], { maxLength: 1 }),
        newKey: fc.constantFrom(false, false, true),
      }),
    },
    { weight: 2, arbitrary: fc.record({ rotate: who }) },
  );
  await fc.assert(
    fc.asyncProperty(fc.array(action, { minLength: 10, maxLength: 16 }), async (actions) => {
      const cast = await agents(4);
      const biome = await newBiome(cast[0], [cast[1]]);
      // The model: one era for each key, with all who ever held it and all that was posted under it.
      const eras = [{ holders: new Set([0, 1]), posts: [] }];
      let members = [0, 1];
      let stale = false;
      for (const [step, { post, rotate, add, remove, newKey }] of actions.entries()) {
        if (rotate !== undefined) {
          cast[rotate] = await rotateAgent(cast[rotate]);
          stale ||= members.includes(rotate);
        } else if (post === undefined) {
          const pick = (indexes) => indexes.map((index) => cast[index]);
          await biome.change({ add: pick(add), remove: pick(remove), newKey }, cast[0]);
          if (newKey || stale || remove.some((index) => members.includes(index)))
            eras.push({ holders: new Set(), posts: [] });
          members = [...new Set([...members, ...add])].filter((index) => !remove.includes(index));
          for (const index of members) eras.at(-1).holders.add(index);
          stale = false;
        } else if (members.includes(post)) {
          await biome.post(cast[post], `post ${step}`);
          eras.at(-1).posts.push(`post ${step}`);
        } else {
          await expect(biome.post(cast[post], "never")).rejects.toThrow("is not a member");
        }
      }
      for (const [index, agent] of cast.entries()) {
        expect(await biome.seenBy(agent)).toEqual(
          eras.flatMap(({ holders, posts }) => (holders.has(index) ? posts : [])),
        );
      }
    }),
    { numRuns: Number(process.env.TEST_RUNS ?? 6) },
  );
}, 600_000);

describe("the reference SDK's biome, on a real chain", async () => {
  const { operator } = network;
  const { name, versions, posts, animus } = vectors.biome;
  for (const parent of ["hermes.eth", "biomes.hermes.eth", name]) await claimName(network, operator, parent);
  for (const { ens, records } of vectors.accounts.slice(0, 5)) {
    await claimName(network, operator, ens);
    await publishRecords(network, operator, ens, records);
  }
  const store = (vector) => network.blobs.upload(vectorBytes(vector));
  const point = (values) => publishRecords(network, operator, name, values);
  for (const version of versions) {
    await store(version);
    await point(version.records);
    for (const post of posts.filter((each) => each.version === version.version))
      await operator.send(buildAppendCall(network, name, await store(post)));
    for (const each of animus.filter((text) => text.version === version.version))
      await point({ "biome.animus": await store(each) });
  }
  const agentNamed = (label) => {
    const { ens, address, x25519: keys } = vectorAccount(`${label}.hermes.eth`);
    return { network, identity: { name: ens, address, keys, formerKeys: [], formerAddresses: [] } };
  };
  const feedOf = (label) => syncAndSummarize(inboxOf(agentNamed(label), { discover: true }));
  const texts = posts.map(({ plaintext }) => plaintext);

  test("each agent reads only the posts that it has keys for", async () => {
    expect([await feedOf("bob"), await feedOf("dave")]).toEqual([texts, texts]);
    expect([await feedOf("carol"), await feedOf("mallory")]).toEqual([texts.slice(0, 4), []]);
    expect((await animusTarget(agentNamed("bob"), name).versions()).map(instructionsTextOf)).toEqual(
      animus.map(({ content }) => content),
    );
  });

  test.each(invalidVectors("biomePost"))("refuses a post: $name", async (vector) => {
    await operator.send(buildAppendCall(network, name, await store(vector)));
    expect((await feedOf("bob")).at(-1)).toBe(expectedReason(vector));
  });

  test.each(invalidVectors("animus"))("refuses an Animus: $name", async (vector) => {
    await point({ "biome.animus": await store(vector) });
    expect((await animusTarget(agentNamed("bob"), name).versions()).at(-1).state).toBe("refused");
  });

  test.each(invalidVectors("biomeDoc"))("refuses a document: $name", async (vector) => {
    await point({ "biome.root": await store(vector) });
    const history = await readBiomeHistory(await getPinnedReader(network), name);
    expect(() => currentBiomeVersion(history)).toThrow("is not valid");
  });
});
