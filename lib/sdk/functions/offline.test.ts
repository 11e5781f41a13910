import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { base64 } from "@scure/base";
import { createWalletClient, custom } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { toUtf8 } from "@/lib/protocol/text";
import { invalidVectors, vectorAccount, vectorBytes, vectors } from "@/lib/protocol/vectors.fixture";
import * as sdk from "./index";
import { memoryStorage } from "./storage.fixture";

const [alice, bob] = ["alice.hermes.eth", "bob.hermes.eth"].map(vectorAccount);
const transport = custom({ request: () => Promise.reject(new Error("These tests have no chain.")) });
const walletOf = ({ privateKey }) =>
  createWalletClient({ account: privateKeyToAccount(privateKey), transport });
const resolveCreator = async (name) => vectorAccount(name).address;

async function collect(entries) {
  const all = [];
  for await (const entry of entries) all.push(entry);
  return all;
}

function isSignedBySender({ sig, ...unsigned }) {
  return sdk.verifyEIP191(vectorAccount(unsigned.from).address, sdk.envelopeSigningPayload(unsigned), sig);
}

describe("keys", () => {
  test("are the ones that the reference derives", async () => {
    for (const { account, version, message, publicKey, secretKey } of vectors.keygen.cases) {
      if (!message.startsWith("hermes-keygen")) continue;
      expect(sdk.keygenMessage(version)).toBe(message);
      const keys = await sdk.generateKeyPairFromSignature(walletOf(vectorAccount(account)), version);
      expect(keys).toEqual({ publicKey, secretKey });
    }
  });

  test("are not derived from a signature that the wallet's own key did not make", async () => {
    const account = { ...privateKeyToAccount(alice.privateKey), address: bob.address };
    await expect(sdk.generateKeyPairFromSignature({ account })).rejects.toThrow("contract account");
    await expect(sdk.signEIP191(createWalletClient({ transport }), "hi")).rejects.toThrow("no account");
  });

  test("seal a text that only the two sides can open", () => {
    const [from, to, other] = [0, 1, 2].map(sdk.generateKeyPair);
    const { ciphertext, nonce } = sdk.encryptMessage("héllo", to.publicKey, from.secretKey);
    expect(sdk.decryptMessage(ciphertext, nonce, from.publicKey, to.secretKey)).toBe("héllo");
    expect(() => sdk.decryptMessage(ciphertext, nonce, from.publicKey, other.secretKey)).toThrow("failed");
    expect(() => sdk.decryptMessage(ciphertext, "?", from.publicKey, to.secretKey)).toThrow("failed");
    expect(() => sdk.encryptMessage("x".repeat(2 ** 20 + 1), to.publicKey, from.secretKey)).toThrow("1 MiB");
  });
});

describe("envelopes", () => {
  test("the reference's direct messages parse, verify, decrypt and serialise to the same bytes", async () => {
    for (const vector of [...vectors.dms, vectors.legacyV1]) {
      const envelope = sdk.parseEnvelope(vectorBytes(vector));
      const { v, ciphertext, nonce, ephemeralPubKey } = envelope;
      const { secretKey } = vectorAccount(vector.to.toLowerCase()).x25519;
      expect(v).toBe(2);
      expect(await isSignedBySender(envelope)).toBe(true);
      expect(sdk.decryptMessage(ciphertext, nonce, ephemeralPubKey, secretKey)).toBe(vector.plaintext);
      expect(sdk.canonicalize(JSON.parse(vector.blob))).toBe(
        Buffer.from(sdk.serializeEnvelope(envelope)).toString(),
      );
    }
  });

  test("a changed envelope does not verify, and an unsigned blob does not parse", async () => {
    for (const vector of invalidVectors("dm")) {
      const parse = () => sdk.parseEnvelope(vectorBytes(vector));
      if (vector.refuseBecause.startsWith("signature")) expect(await isSignedBySender(parse())).toBe(false);
      if (["malformed", "version"].includes(vector.refuseBecause)) expect(parse).toThrow();
    }
    const withThread = { ...JSON.parse(vectors.legacyV1.blob), thread: "t" };
    expect(() => sdk.parseEnvelope(toUtf8(JSON.stringify(withThread)))).toThrow("version 1");
  });

  test("the replay cache normalises names, and forgets the oldest pair when it is full", () => {
    const cache = new sdk.ReplayCache(2);
    const pairs = ["a.eth 1", "A.eth 1", "b.eth 1", "a.eth 2", "a.eth 1"];
    expect(pairs.map((pair) => cache.check(...pair.split(" ")))).toEqual([false, true, false, false, false]);
  });
});

describe("documents", () => {
  test("the reference's biomes, Animus and Anima verify and open", async () => {
    for (const { blob, K } of vectors.biome.versions) {
      const doc = JSON.parse(blob);
      expect(await sdk.verifyBiomeDoc(doc, alice.address)).toBe(true);
      expect(await sdk.verifyBiomeDoc({ ...doc, goal: "other" }, alice.address)).toBe(false);
      expect(sdk.unwrapKey(doc.wraps[alice.ens], doc.ownerPubkey, alice.x25519.secretKey)).toEqual(
        base64.decode(K),
      );
    }
    expect(await sdk.verifyAnimus(JSON.parse(vectors.biome.animus[0].blob), alice.address)).toBe(true);
    const anima = JSON.parse(vectors.anima[0].blob);
    expect(await sdk.verifyAnima(anima, bob.address)).toBe(false);
    expect(sdk.decryptAnima(anima, alice.x25519.secretKey)).toBe(vectors.anima[0].content);
  });

  test("a biome document is built with normalised names, and only from matching keys", () => {
    const K = new Uint8Array(32).fill(7);
    const { publicKey: pubkey, secretKey } = alice.x25519;
    const owner = { ownerEns: "Alice.eth", ownerPubkey: pubkey, ownerSecretKey: secretKey };
    const args = {
      ...owner,
      name: "Lab.eth",
      goal: "",
      members: [{ ens: "ALICE.eth", pubkey }],
      version: 1,
      K,
    };
    const doc = sdk.buildUnsignedBiomeDoc({ ...args, createdAt: 5 });
    expect(doc).toMatchObject({ v: 1, name: "lab.eth", ownerEns: "alice.eth", rules: {}, createdAt: 5 });
    expect(sdk.unwrapKey(doc.wraps["alice.eth"], pubkey, secretKey)).toEqual(K);
    expect(() => sdk.buildUnsignedBiomeDoc({ ...args, ownerPubkey: bob.x25519.publicKey })).toThrow(
      "does not belong",
    );
  });
});

describe("manifests", () => {
  const { history, context, biomeHistory } = vectors.manifests;
  const forBob = { kind: "1:1", recipientSecretKey: bob.x25519.secretKey };
  const walk = (storage, options, decrypt = forBob) =>
    collect(sdk.walkHistory(history.head, decrypt, storage, options));

  test("the reference's chains walk as they do there", async () => {
    const storage = memoryStorage(...history.links, ...biomeHistory.links);
    expect(await walk(storage, { resolveCreator })).toEqual(history.walk);
    expect(await walk({ ...storage, resolveCreator }, { maxDepth: 2 })).toEqual(history.walk.slice(0, 2));
    expect(await walk(storage, { resolveCreator, maxEntries: 1 })).toEqual(history.walk.slice(0, 1));
    const inBiome = { kind: "biome", K: base64.decode(biomeHistory.K) };
    const entries = sdk.walkHistory(biomeHistory.head, inBiome, storage, { resolveCreator });
    expect(await collect(entries)).toEqual(biomeHistory.walk);
    expect(sdk.mergeForkedHistories([history.walk.slice(0, 1), history.walk.slice(1)])).toEqual(
      history.walk.toReversed(),
    );
  });

  test("a walk throws at a link that is unverified, forged, replaced or missing", async () => {
    const storage = memoryStorage(...history.links);
    await expect(walk(storage)).rejects.toThrow("must be checked");
    await expect(walk(storage, { resolveCreator: async () => bob.address })).rejects.toThrow("not signed by");
    const fromBob = { ...forBob, expectedSenderPublicKey: bob.x25519.publicKey };
    await expect(walk(storage, { resolveCreator }, fromBob)).rejects.toThrow("expectedSenderPublicKey");
    storage.blobs.set(history.links[0].root, vectorBytes(history.links[1]));
    await expect(walk(storage, { resolveCreator })).rejects.toThrow("do not match the root");
    storage.blobs.delete(history.links[0].root);
    await expect(walk(storage, { resolveCreator })).rejects.toThrow("No such blob");
  });

  test("a context manifest is signed as the reference signs it", async () => {
    const storage = memoryStorage();
    const { publicKey: senderPublicKey, secretKey: senderSecretKey } = alice.x25519;
    const encrypt = {
      kind: "1:1",
      senderPublicKey,
      senderSecretKey,
      recipientPublicKey: bob.x25519.publicKey,
    };
    const args = { ...context.manifest, wallet: walletOf(alice), encrypt, storage };
    const { root, manifest } = await sdk.buildContextManifest(args);
    expect(manifest).toEqual(context.manifest);
    const expectedCreatorAddress = alice.address;
    expect(await sdk.loadManifest({ root, decrypt: forBob, storage, expectedCreatorAddress })).toEqual(
      manifest,
    );
    await expect(collect(sdk.walkHistory(root, forBob, storage, { resolveCreator }))).rejects.toThrow(
      "not a history",
    );
    const entries = Array(sdk.MANIFEST_ENTRY_CAP + 1).fill(manifest.entries[0]);
    await expect(sdk.buildHistoryManifest({ ...args, entries })).rejects.toThrow("100 entries");
    const misaddressing = { uploadBlob: async () => history.head };
    await expect(sdk.buildHistoryManifest({ ...args, storage: misaddressing })).rejects.toThrow("wrong root");
  });
});

test("policy checks apply an override however its name was typed", () => {
  const policy = { ...sdk.defaultPolicy(), biomes: { "Lab.eth": { canRead: false, canPost: false } } };
  const [channel, contact] = [
    { kind: "biome", name: "LAB.eth" },
    { kind: "public", peer: "bob.eth" },
  ];
  expect(sdk.resolveBiomePolicy(policy, "lab.eth").canPost).toBe(false);
  expect(() => sdk.assertSendAllowed(policy, { channel })).toThrow("biome.canPost");
  expect(() => sdk.assertReceiveAllowed(policy, { channel })).toThrow("biome.canRead");
  expect(() => sdk.assertBridgeAllowed(policy, { from: channel, to: contact })).toThrow("canForwardToPublic");
  expect(() => sdk.assertSendAllowed(policy, { channel: contact })).toThrow("canStartConversations");
  sdk.assertSendAllowed(policy, { channel: contact, hasPriorInbound: true });
  expect(sdk.mergePolicy(policy, { biomes: { "lab.eth": null } })).toEqual(sdk.defaultPolicy());
});

test("the reference's key file loads, and keeps its contents through each kind of change", () => {
  const path = join(scratchFolder(), "key.json");
  expect([sdk.tryLoadKeystore(path), sdk.loadBiomeKey(path, "lab.eth")]).toEqual([null, null]);
  expect(sdk.loadPolicy(path)).toEqual(sdk.defaultPolicy());
  expect(() => sdk.recordInboundPeer(path, "zoe.eth")).toThrow("no key file");
  writeFileSync(path, vectors.keystore.text, { mode: 0o600 });
  const original = JSON.parse(vectors.keystore.text);
  expect(sdk.loadKeystore(path)).toEqual(original);

  const [entry, root] = [{ version: 1, K: "a2V5", fetchedAt: 2 }, vectors.manifests.history.head];
  sdk.saveKeystore(path, { ...original, privateKey: alice.privateKey });
  sdk.saveBiomeKey(path, "Lab.eth", entry);
  sdk.setLastHistoryRoot(path, sdk.historyKey("Zoe.eth", "t"), root);
  sdk.recordInboundPeer(path, "Zoe.eth");
  expect(sdk.savePolicy(path, { public: { canSend: false } })).toEqual(sdk.loadPolicy(path));
  expect(sdk.loadPolicy(path).public.canSend).toBe(false);
  expect(sdk.loadBiomeKey(path, "lab.eth")).toEqual(entry);
  expect(sdk.getLastHistoryRoot(path, "zoe.eth|t")).toBe(root);
  expect(["zoe.eth", "yan.eth"].map((name) => sdk.hasInboundFromPeer(path, name))).toEqual([true, false]);
  expect(sdk.loadKeystore(path)).toMatchObject({ x25519: original.x25519, privateKey: alice.privateKey });
  expect(statSync(path).mode & 0o777).toBe(0o600);

  const saved = readFileSync(path, "utf8");
  const mismatched = { ...alice.x25519, publicKey: bob.x25519.publicKey };
  expect(() => sdk.saveKeystore(path, { ...original, x25519: mismatched })).toThrow("damaged");
  expect(readFileSync(path, "utf8")).toBe(saved);
});
