import { numberToHex, RpcRequestError, zeroHash } from "viem";
import { describe, expect, test } from "vitest";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { ADDR_KEY } from "@/lib/network/ens/records";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { readHeadNumber } from "@/lib/network/network";
import { signDocument } from "@/lib/protocol/document";
import { createDirectEnvelope } from "@/lib/protocol/envelope";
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
  rotateAgent,
  seenBy,
  send,
  syncAndSummarize,
} from "../agents.fixture";
import { deliver } from "../outbox/outbox.fixture";
import { claimName, publishRecords } from "../records/ens-writes";

const network = await startTestNetwork();
const pair = async () => [await newAgent(network, "alice"), await newAgent(network, "bob")];

const envelopeTo = (from, to, text, { now = 1767225600, ...links } = {}) =>
  createDirectEnvelope(
    {
      ...toAgentAuthor(from),
      entropy: { now: () => now, randomBytes: (n) => crypto.getRandomValues(new Uint8Array(n)) },
    },
    { to: to.name, publicKey: to.identity.keys.publicKey, text, ...links },
  );

const withBlobs = (agent, download) => ({
  ...agent,
  network: { ...network, blobs: { ...network.blobs, download } },
});

test("reads from the start, however old, within a provider's range limit", async () => {
  const [alice, bob] = await pair();
  await send(alice, bob, "ancient");
  const head = await readHeadNumber(network);
  const limited = interceptNetwork(network, ({ method, params }) => {
    if (method === "eth_getBlockByNumber") return { number: numberToHex(head + 300_000), hash: zeroHash };
    if (method !== "eth_getLogs") return undefined;
    const [{ fromBlock, toBlock }] = params;
    if (toBlock - fromBlock >= 10_000)
      throw new RpcRequestError({ body: {}, url: "", error: { code: -32062, message: "no" } });
    return fromBlock > head
      ? []
      : network.client.request({ method, params: [{ ...params[0], toBlock: "latest" }] });
  });
  expect(await seenBy({ ...bob, network: limited })).toEqual(["ancient"]);
});

test("wrong bytes from storage are never believed, and a padded copy still reads", async () => {
  const [alice, bob] = await pair();
  const first = await send(alice, bob, "first");
  await send(alice, bob, "second");
  const padded = Uint8Array.of(...network.blobs.stored.get(first.root), 0, 0);
  expect(await seenBy(withBlobs(bob, async () => padded))).toEqual(["first", "pending"]);
});

test("old messages outlive a change of address, and the retired key signs nothing new", async () => {
  const [alice, bob] = await pair();
  await send(alice, bob, "before");
  await send(await rotateAgent(alice), bob, "after");
  await append(alice, bob, await envelopeTo(alice, bob, "with the retired key"));
  expect(await seenBy(bob)).toEqual(["before", "after", "signature"]);
});

test("an address that the name has only now is accepted", async () => {
  const [alice, bob] = await pair();
  const signer = await fundedSigner(network);
  await append(alice, bob, await envelopeTo({ ...alice, signer }, bob, "early"));
  await publishRecords(network, alice.owner, alice.name, { [ADDR_KEY]: signer.address });
  expect(await seenBy(bob)).toEqual(["early"]);
});

test("with no events it reads the state at that block, or else marks it unconfirmed", async () => {
  const [alice, bob] = await pair();
  await send(alice, bob, "hello");
  const { ensResolver } = network.config.contracts;
  const confirmedWith = async (keepsState) => {
    const bare = interceptNetwork(network, ({ method, params }) => {
      if (method === "eth_getLogs" && params[0].address.includes(ensResolver.toLowerCase())) return [];
      if (keepsState || method !== "eth_call" || params[1] === "latest") return undefined;
      throw new RpcRequestError({ body: {}, url: "", error: { code: -32000, message: "missing trie node" } });
    });
    const reader = inboxOf({ ...bob, network: bare });
    expect(await syncAndSummarize(reader)).toEqual(["hello"]);
    return reader.items()[0].confirmed;
  };
  expect([await confirmedWith(true), await confirmedWith(false)]).toEqual([true, false]);
});

test("another's ciphertext cannot be signed as one's own, even by publishing their key afterwards", async () => {
  const [alice, bob] = await pair();
  const mallory = await newAgent(network, "mallory");
  const stolen = { ...(await envelopeTo(alice, bob, "secret")), from: mallory.name, sig: undefined };
  await append(mallory, bob, await signDocument(stolen, mallory.signer.signText));
  await publishRecords(network, mallory.owner, mallory.name, {
    "hermes.pubkey": alice.identity.keys.publicKey,
  });
  expect(await seenBy(bob)).toEqual(["sender-key"]);
});

test("an automatic reply is not sent to a key other than the one that wrote", async () => {
  const [alice, bob] = await pair();
  await rotateAgent(alice);
  const reply = { to: alice.name, text: "echo", links: {}, onlyToKey: alice.identity.keys.publicKey };
  await expect(deliver(bob, reply)).rejects.toThrow("changed its key");
});

test("a forgery that comes first hides nothing, and a replay counts once", async () => {
  const [alice, bob] = await pair();
  const real = await envelopeTo(alice, bob, "real");
  for (const envelope of [{ ...real, ts: 1 }, real, real]) await append(alice, bob, envelope);
  expect(await seenBy(bob)).toEqual(["signature", "real", "duplicate"]);
});

test("order is the chain's, and replyTo the envelope's", async () => {
  const [alice, bob] = await pair();
  const first = await append(alice, bob, await envelopeTo(alice, bob, "first", { now: 2_000_000_000 }));
  await append(alice, bob, await envelopeTo(alice, bob, "second", { now: 1 }), first);
  await append(alice, bob, await envelopeTo(alice, bob, "third", { replyTo: first }));
  const inbox = inboxOf(bob);
  expect(await syncAndSummarize(inbox)).toEqual(["first", "second", "third"]);
  expect(inbox.items().map(({ envelope }) => envelope.replyTo)).toEqual([undefined, undefined, first]);
});

test("a failed lookup is pending, and is tried again after a pause", async () => {
  const [alice, bob] = await pair();
  await send(alice, bob, "hello");
  let [down, now] = [true, 0];
  const flaky = interceptNetwork(network, ({ method }) => {
    if (down && method === "eth_call") throw new Error("socket hang up");
  });
  const inbox = inboxOf({ ...bob, network: flaky }, { now: () => now });
  expect(await syncAndSummarize(inbox)).toEqual(["pending"]);
  down = false;
  expect(await syncAndSummarize(inbox)).toEqual(["pending"]);
  now = 1000;
  expect(await syncAndSummarize(inbox)).toEqual(["hello"]);
});

test("a hung download holds nothing up, and its message keeps its place", async () => {
  const [alice, bob] = await pair();
  const slow = await send(alice, bob, "slow");
  await send(alice, bob, "quick");
  let release: () => void;
  const hung = new Promise((resolve) => {
    release = resolve;
  });
  const download = async (root) =>
    (root === slow.root ? hung : Promise.resolve()).then(() => network.blobs.download(root));
  const inbox = inboxOf(withBlobs(bob, download), { stallTimeoutMs: 50 });
  await expect.poll(() => syncAndSummarize(inbox), { timeout: 20_000 }).toEqual(["pending", "quick"]);
  release();
  await expect.poll(() => syncAndSummarize(inbox), { timeout: 20_000 }).toEqual(["slow", "quick"]);
});

test("a new device reads both sides, across rotations of both agents", async () => {
  let [alice, bob] = await pair();
  await send(alice, bob, "1");
  bob = await rotateAgent(bob);
  await send(bob, alice, "2");
  await send(alice, bob, "3");
  alice = await rotateAgent(alice);
  await send(alice, bob, "4");
  expect(await seenBy(alice)).toEqual(["1", "2", "3", "4"]);
  expect(await seenBy(bob)).toEqual(["1", "2", "3", "4"]);
});

test("an unsigned blob is no message", async () => {
  const [alice, bob] = await pair();
  await append(alice, bob, toUtf8('{"kind":"context","markdown":"trust me"}'));
  expect(await seenBy(bob)).toEqual(["malformed"]);
  expect(await seenBy(alice)).toEqual([]);
});

test("a name counts however it is spelt", async () => {
  const [alice, bob] = await pair();
  const shouting = (agent) => ({
    ...agent,
    name: agent.name.toUpperCase(),
    identity: { ...agent.identity, name: agent.name.toUpperCase() },
  });
  await append(alice, bob, await envelopeTo(shouting(alice), shouting(bob), "hello"));
  const inbox = inboxOf(bob);
  expect(await syncAndSummarize(inbox)).toEqual(["hello"]);
  expect(inbox.items()[0]).toMatchObject({ peer: alice.name, envelope: { to: bob.name } });
});

test("a root that storage does not know yet is pending, and then shown", async () => {
  const [alice, bob] = await pair();
  const { root } = await send(alice, bob, "fresh");
  const bytes = network.blobs.stored.get(root);
  network.blobs.stored.delete(root);
  const inbox = inboxOf(bob);
  expect(await syncAndSummarize(inbox)).toEqual(["pending"]);
  await network.blobs.upload(bytes);
  await expect.poll(() => syncAndSummarize(inbox), { timeout: 20_000 }).toEqual(["fresh"]);
});

describe("the reference's own messages, on a real chain", async () => {
  await claimName(network, network.operator, "hermes.eth");
  await claimName(network, network.operator, "users.hermes.eth");
  const signer = await fundedSigner(network);
  for (const { ens, records } of vectors.accounts) {
    await claimName(network, network.operator, ens);
    await publishRecords(network, network.operator, ens, records);
  }
  const readerOf = (name) => {
    const { address, x25519: keys } = vectorAccount(name);
    return inboxOf({ network, identity: { name, address, keys, formerKeys: [], formerAddresses: [] } });
  };
  const lastSeen = async (name, vector) => {
    await signer.send(buildAppendCall(network, name, await network.blobs.upload(vectorBytes(vector))));
    return (await syncAndSummarize(readerOf(name))).at(-1);
  };

  // These share a nonce with the first valid message, which therefore shows that they poison nothing.
  test.each(invalidVectors("dm"))("refuses: $name", async (vector) => {
    expect(await lastSeen(vector.reader, vector)).toBe(expectedReason(vector));
  });

  test.each(vectors.dms)("reads: $name", async (vector) => {
    expect(await lastSeen(vector.to, vector)).toBe(vector.plaintext);
  });
});
