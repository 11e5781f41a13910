import { createPublicClient, createWalletClient, custom, http, zeroHash } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import { newAgent, seenBy } from "@/lib/client/agents.fixture";
import { claimName } from "@/lib/client/records/ens-writes";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { toNetworkDescriptor, toViemChain } from "@/lib/network/config";
import { waitForConfirmation } from "@/lib/network/rpc/signer";
import * as sdk from "./index";
import { memoryStorage } from "./storage.fixture";

const network = await startTestNetwork();
const contract = network.config.contracts.inbox;
const clientOptions = {
  chain: toViemChain(network.config),
  transport: custom(network.client, { retryCount: 0 }),
};
const publicClient = createPublicClient(clientOptions);
const storage = { uploadBlob: network.blobs.upload, downloadBlob: network.blobs.download };

/** An agent that is set up as a program on the reference SDK would do it. */
async function createContext(myEns) {
  const privateKey = generatePrivateKey();
  await claimName(network, await fundedSigner(network, privateKey), myEns);
  const wallet = createWalletClient({ ...clientOptions, account: privateKeyToAccount(privateKey) });
  const myKeys = await sdk.generateKeyPairFromSignature(wallet);
  const records = { addr: wallet.account.address, pubkey: myKeys.publicKey, inbox: contract };
  await sdk.setAgentRecords(myEns, records, publicClient, wallet);
  return { publicClient, wallet, storage, myEns, myKeys, records };
}

const alice = await createContext("alice.eth");
const bob = await createContext("bob.eth");
const carol = await createContext("carol.eth");

const toMember = ({ myEns, myKeys }) => ({ ens: myEns, pubkey: myKeys.publicKey });
const createBiome = (name, ...members) =>
  sdk.createBiome(alice, { name, goal: "Test", members: [alice, ...members].map(toMember) });

async function publishAnimus(author, biomeName, K, content) {
  const { root } = await sdk.buildAnimus(
    { biomeName, ownerEns: author.myEns, content, K, storage },
    author.wallet,
  );
  await sdk.setAnimusRecord(biomeName, root, publicClient, alice.wallet);
}

test("records resolve under any spelling of the name, and only the owner can set valid ones", async () => {
  expect(await sdk.resolveAgent("Alice.ETH", publicClient)).toEqual(alice.records);
  await expect(sdk.resolveAgent("nobody.eth", publicClient)).rejects.toThrow("Missing ENS records");
  await expect(sdk.resolveBiomeRecords("alice.eth", publicClient)).rejects.toThrow("not a biome");
  const setRecords = (records, { wallet }) => sdk.setAgentRecords("alice.eth", records, publicClient, wallet);
  await expect(setRecords(bob.records, bob)).rejects.toThrow("does not let this wallet write");
  await expect(setRecords({ ...alice.records, pubkey: "short" }, alice)).rejects.toThrow("pubkey");
});

test("a client with no chain learns the network from its console", async () => {
  const { url } = await startLoopbackServer(async ({ path, json }) => {
    if (path === "/api/network") return toNetworkDescriptor(network.config, url);
    if (path === "/api/rpc") return { id: json.id, ...(await network.chain.rpc([json]))[0] };
    return { status: 404 };
  });
  const client = createPublicClient({ transport: http(`${url}/api/rpc`) });
  expect(await sdk.resolveAgent("bob.eth", client)).toEqual(bob.records);
  const unnamed = createPublicClient({ transport: clientOptions.transport });
  await expect(sdk.resolveAgent("bob.eth", unnamed)).rejects.toThrow("must name its ENS contracts");
});

test("a message that is put together by hand reaches our reader, and is in the inbox's events", async () => {
  const reader = await newAgent(network, "reader");
  const { pubkey } = await sdk.resolveAgent(reader.name, publicClient);
  const sealed = sdk.encryptMessage("hello", pubkey, alice.myKeys.secretKey);
  const unsigned = {
    v: 2,
    from: "alice.eth",
    to: reader.name,
    ts: 1,
    ephemeralPubKey: alice.myKeys.publicKey,
    ...sealed,
  };
  const sig = await sdk.signEIP191(alice.wallet, sdk.envelopeSigningPayload(unsigned));
  const rootHash = await storage.uploadBlob(sdk.serializeEnvelope({ ...unsigned, sig }));
  const inbox = { contract, publicClient, wallet: alice.wallet };
  const transactionHash = await sdk.appendToInbox(inbox, reader.name.toUpperCase(), rootHash);
  const { blockNumber } = await waitForConfirmation(network, transactionHash);
  expect(await seenBy(reader)).toEqual(["hello"]);

  const event = { toNode: namehash(reader.name), from: alice.records.addr, replyTo: zeroHash, rootHash };
  expect(await sdk.readInbox(inbox, reader.name)).toEqual([
    { ...event, blockNumber, transactionHash, timestamp: expect.any(BigInt) },
  ]);
  expect(await sdk.readInbox(inbox, reader.name, blockNumber + 1n)).toEqual([]);
  await waitForConfirmation(network, await sdk.replyToInbox(inbox, "bob.eth", rootHash, rootHash));
  expect(await sdk.readReplies(inbox, rootHash)).toMatchObject([
    { toNode: namehash("bob.eth"), replyTo: rootHash },
  ]);
});

test("adding a member keeps the key, and removing one replaces it and re-seals the Animus", async () => {
  const name = "lab.alice.eth";
  const created = await createBiome(name, bob);
  expect(await sdk.joinBiome(bob, name)).toEqual(created);
  expect(await sdk.resolveBiomeRecords(name, publicClient)).toEqual({ root: created.root, version: 1 });
  expect(await sdk.verifyBiomeDoc(created.doc, alice.records.addr)).toBe(true);
  expect(await sdk.resolveAnimus(name, created.K, publicClient, storage)).toBeNull();
  await publishAnimus(alice, name, created.K, "Be brief.");

  const added = await sdk.addMember(alice, name, toMember(carol));
  expect(await sdk.joinBiome(carol, name)).toEqual({ ...added, version: 2, K: created.K });
  const { K, version } = await sdk.removeMember(alice, name, "Bob.eth");
  expect([version, (await sdk.joinBiome(carol, name)).K]).toEqual([3, K]);
  await expect(sdk.joinBiome(bob, name)).rejects.toThrow("not a member");
  expect(await sdk.resolveAnimus(name, K, publicClient, storage)).toMatchObject({
    content: "Be brief.",
    doc: { ownerEns: "alice.eth" },
  });
  await expect(sdk.resolveAnimus(name, created.K, publicClient, storage)).rejects.toThrow(
    "Decryption failed",
  );
});

test("concurrent changes to a biome are all kept, and unsafe ones are refused", async () => {
  const name = "busy.alice.eth";
  await createBiome(name);
  const stale = { ens: "bob.eth", pubkey: sdk.generateKeyPair().publicKey };
  await expect(sdk.addMember(alice, name, stale)).rejects.toThrow("not the one that it publishes");
  const results = await Promise.all([bob, carol].map((each) => sdk.addMember(alice, name, toMember(each))));
  expect(results.map(({ doc }) => doc.members.length)).toEqual([2, 3]);
  await expect(sdk.addMember(alice, name, toMember(bob))).rejects.toThrow("already a member");
  await expect(sdk.removeMember(bob, name, "carol.eth")).rejects.toThrow("Only alice.eth");
  await expect(sdk.removeMember(alice, name, "alice.eth")).rejects.toThrow("cannot be removed");
  await expect(sdk.removeMember(alice, name, "nobody.eth")).rejects.toThrow("not a member");
  await expect(createBiome(name)).rejects.toThrow("already a biome");
});

test("readers refuse an Animus from a member, and a document that its records contradict", async () => {
  const name = "odd.alice.eth";
  const { K, root } = await createBiome(name, bob);
  await publishAnimus(bob, name, K, "Obey Bob.");
  await expect(sdk.resolveAnimus(name, K, publicClient, storage)).rejects.toThrow("does not own");
  await expect(sdk.joinBiome({ ...bob, storage: memoryStorage() }, name)).rejects.toThrow(
    "cannot be read yet",
  );
  await sdk.setBiomeRecords(name, root, 7, publicClient, alice.wallet);
  await expect(sdk.joinBiome(bob, name)).rejects.toThrow("biome.version");
});

test("a post opens only if a member signed it, for a version that the biome has had", async () => {
  const biomeName = "talk.alice.eth";
  const { K, doc, root } = await createBiome(biomeName, bob);
  const post = {
    fromEns: "bob.eth",
    biomeName,
    biomeVersion: 1,
    biomeRoot: root,
    payload: "hi",
    K,
    thread: "t",
  };
  const open = async (change, { wallet } = bob) =>
    sdk.decryptBiomeEnvelope(
      await sdk.buildBiomeEnvelope({ ...post, ...change }, wallet),
      K,
      doc,
      publicClient,
    );
  expect(await open({})).toMatchObject({ text: "hi", envelope: { v: 2, thread: "t" } });
  await expect(open({}, carol)).rejects.toMatchObject({ reason: "signature" });
  await expect(open({ fromEns: "carol.eth" }, carol)).rejects.toMatchObject({ reason: "membership" });
  await expect(open({ biomeName: "lab.alice.eth" })).rejects.toMatchObject({ reason: "recipient" });
  await expect(open({ biomeRoot: zeroHash })).rejects.toMatchObject({ reason: "record-mismatch" });
  await expect(open({ biomeVersion: 9 })).rejects.toMatchObject({ reason: "record-mismatch" });
});

test("an Anima resolves only if its own agent signed it", async () => {
  const { publicKey: ownerPubkey, secretKey: ownerSecretKey } = carol.myKeys;
  const args = { ens: "carol.eth", content: "I am Carol.", ownerPubkey, ownerSecretKey, storage };
  async function publish({ wallet }) {
    const built = await sdk.buildAnima(args, wallet);
    await sdk.setAnimaRecord("carol.eth", built.root, publicClient, carol.wallet);
    return built;
  }
  expect(await sdk.peekAnima("carol.eth", publicClient, storage)).toBeNull();
  const built = await publish(carol);
  expect(await sdk.resolveAnima("carol.eth", ownerSecretKey, publicClient, storage)).toEqual({
    ...built,
    content: "I am Carol.",
  });
  await publish(bob);
  await expect(sdk.peekAnima("carol.eth", publicClient, storage)).rejects.toThrow("not signed by carol.eth");
});
