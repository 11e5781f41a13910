import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { planNameSetup } from "../agents/name-setup";
import { newAgent, newBiome, rotateAgent } from "../agents.fixture";
import { claimName, publishRecords } from "../records/ens-writes";
import { findOwnedNames, readOwnedName } from "./owned-names";

const network = await startTestNetwork();

const walletSeedsOf = ({ owner, seed }) => ({ wallet: owner.address, formerSeeds: [], seed });

test("finds a wallet's agents at their current generation, and nobody else's", async () => {
  const alice = await rotateAgent(await rotateAgent(await newAgent(network, "alice")));
  const scout = await newAgent(network, "", { ...alice, name: `scout.${alice.name}` });
  await newAgent(network, "stranger");
  expect(await findOwnedNames(network, walletSeedsOf(alice))).toEqual(
    [alice, scout].map(({ name, identity }) => ({ name, kind: "unlocked", identity })),
  );
});

test("keys that do not match the published ones never overwrite them", async () => {
  const alice = await newAgent(network, "alice");
  const ownedName = await readOwnedName(
    network,
    { ...walletSeedsOf(alice), seed: generatePrivateKey() },
    alice.name,
  );
  expect(ownedName.kind).toBe("other-keys");
  expect(() => planNameSetup({ network, wallet: alice.owner, ownedName })).toThrow("left as they are");
});

test("a name that points to the wallet keeps pointing to it", async () => {
  const owner = await fundedSigner(network);
  await claimName(network, owner, "main.eth");
  const walletSeeds = { wallet: owner.address, formerSeeds: [], seed: generatePrivateKey() };
  expect(await readOwnedName(network, walletSeeds, "main.eth")).toMatchObject({
    kind: "unused",
    retired: undefined,
  });
  await publishRecords(network, owner, "main.eth", { addr: owner.address });
  expect(await readOwnedName(network, walletSeeds, "main.eth")).toMatchObject({ kind: "wallet-signs" });
});

test("a name whose records were cleared does not go back to a retired key", async () => {
  const alice = await rotateAgent(await newAgent(network, "alice"));
  await publishRecords(network, alice.owner, alice.name, {
    addr: `0x${"0".repeat(40)}`,
    "hermes.pubkey": "",
  });
  expect(await readOwnedName(network, walletSeedsOf(alice), alice.name)).toMatchObject({
    kind: "unused",
    retired: { origin: { generation: 1 } },
  });
});

test("a biome's name cannot become an agent's, by any way of making one", async () => {
  const alice = await newAgent(network, "alice");
  const { name } = await newBiome(alice);
  await expect(readOwnedName(network, walletSeedsOf(alice), name)).rejects.toThrow("already a biome");
  await expect(newAgent(network, "", { ...alice, name })).rejects.toThrow("already a biome");
});

test("a name at the limit of length is usable, and a longer one is not registered", async () => {
  const owner = await fundedSigner(network);
  const longest = await newAgent(network, "", { owner, name: `${"a".repeat(251)}.eth` });
  expect(await findOwnedNames(network, walletSeedsOf(longest))).toMatchObject([{ kind: "unlocked" }]);
  await expect(claimName(network, owner, `${"a".repeat(253)}.eth`)).rejects.toThrow("at most 255");
});

test("a name that the wallet signs for is still found after its addr has been changed", async () => {
  const [owner, { identity }] = [await fundedSigner(network), await newAgent(network, "other")];
  await claimName(network, owner, "signs.eth");
  await publishRecords(network, owner, "signs.eth", {
    addr: owner.address,
    "hermes.pubkey": identity.keys.publicKey,
  });
  await publishRecords(network, owner, "signs.eth", { addr: identity.address });
  const walletSeeds = walletSeedsOf({ owner, seed: generatePrivateKey() });
  expect(await readOwnedName(network, walletSeeds, "signs.eth")).toMatchObject({
    kind: "wallet-signs",
    pointsAway: true,
  });
});
