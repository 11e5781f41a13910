import { numberToHex } from "viem";
import { describe, expect, test } from "vitest";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { seal, sharedKey } from "@/lib/protocol/box";
import { encodeDocument } from "@/lib/protocol/document";
import { createSignedManifest } from "@/lib/protocol/manifest";
import { defaultPolicy, patchPolicy } from "@/lib/protocol/policy";
import { toUtf8 } from "@/lib/protocol/text";
import { vectorAccount, vectors } from "@/lib/protocol/vectors.fixture";
import { toAgentAuthor } from "../agent";
import { inboxOf, newAgent, newBiome, rotateAgent, send } from "../agents.fixture";
import { createHistoryWriter } from "../outbox/history-writer";
import { deliver } from "../outbox/outbox.fixture";
import { claimName, publishRecords } from "../records/ens-writes";
import { isMessage } from "../sync/items";
import { toPinnedMessage } from "./context";
import { findHistoryBreaks, walkHistory } from "./walk";

const network = await startTestNetwork();
const pair = async () => [await newAgent(network, "alice"), await newAgent(network, "bob")];

async function readerOf(agent, policy = defaultPolicy()) {
  const inbox = inboxOf(agent, { discover: true });
  await inbox.sync();
  return inbox.historyReader(agent.identity, policy);
}

/** A device that writes chained messages, and remembers its newest links. */
function device(messagesOf = async (agent) => (await readerOf(agent)).messages) {
  const heads = new Map();
  return (from, to, text, { thread, biome } = {}) => {
    const outgoing = { to: to.name, biome, text, links: { thread } };
    const store = {
      messages: () => messagesOf(from),
      loadHead: async () => heads.get(`${to.name} ${thread}`),
      saveHead: async (link) => void heads.set(`${to.name} ${thread}`, link),
    };
    return deliver(from, outgoing, createHistoryWriter(from, outgoing, store));
  };
}

const walkAs = async (agent, root, options) => walkHistory(await readerOf(agent), root, options);

/** Each segment's links, newest first: a link's bodies, or its state if it is not verified. */
const shape = ({ segments }) =>
  segments.map(({ links }) =>
    links.map((link) => link.entries?.map(({ body }) => body ?? "?").join("+") ?? link.state),
  );

const bodies = ({ transcript }) => transcript.map(({ body }) => body);

async function storeLink(by, to, entries, prev?) {
  const link = await createSignedManifest(
    toAgentAuthor(by),
    { kind: "history", entries, prev },
    { publicKey: to.identity.keys.publicKey },
  );
  return network.blobs.upload(encodeDocument(link));
}

const entryOf = ({ envelope: { ts, from }, root }, body) => ({ ts, from, rootHash: root, body });

describe("writing", () => {
  test("each envelope names the link before it, and each thread has its own chain", async () => {
    const [alice, bob] = await pair();
    const write = device();
    const first = await write(alice, bob, "1");
    const aside = await write(alice, bob, "aside", { thread: "t" });
    const second = await write(alice, bob, "2");
    expect([first, aside, second].map(({ envelope }) => envelope.history)).toEqual([
      undefined,
      undefined,
      first.link,
    ]);
    for (const reader of [alice, bob]) expect(shape(await walkAs(reader, second.link))).toEqual([["2", "1"]]);
    expect(shape(await walkAs(bob, aside.link))).toEqual([["aside"]]);
  });

  test("on a new device, the next link lists what was missed", async () => {
    const [alice, bob] = await pair();
    const old = device();
    for (const text of ["1", "2"]) await old(alice, bob, text);
    const { link } = await device()(alice, bob, "3");
    expect(shape(await walkAs(bob, link))).toEqual([["2+3", "1"]]);
  });

  test("a link that cannot be uploaded fails no message, and the next one makes up for it", async () => {
    const [alice, bob] = await pair();
    const write = device();
    await write(alice, bob, "1");
    const upload = async (bytes) => {
      if (Buffer.from(bytes).includes("nacl-box")) throw new Error("Storage is full.");
      return network.blobs.upload(bytes);
    };
    const failed = await write(
      { ...alice, network: { ...network, blobs: { ...network.blobs, upload } } },
      bob,
      "2",
    );
    expect(failed.link).toBeUndefined();
    expect(shape(await walkAs(bob, (await write(alice, bob, "3")).link))).toEqual([["2+3", "1"]]);
  });

  test("more than a link holds is spread over several", async () => {
    const [alice, bob] = await pair();
    const large = "x".repeat(1_000_000);
    const texts = [...Array.from({ length: 103 }, (_, n) => `${n}`), large, large, large];
    // These are only in the sender's inbox, since mining and verifying them would take most of this file's time.
    const key = sharedKey(alice.identity.keys, bob.identity.keys.publicKey);
    const missed = texts.map((text, index) => ({
      reader: alice.name,
      peer: bob.name,
      text,
      envelope: { from: alice.name, ts: index, ...seal(text, key) },
      pointer: { block: 0, index, root: numberToHex(index, { size: 32 }) },
    }));
    const { segments } = await walkAs(bob, (await device(async () => missed)(alice, bob, "last")).link);
    expect(segments[0].links.map(({ entries }) => entries.length)).toEqual([3, 100, 4]);
  });

  test("a chain stays readable when both sides rotate", async () => {
    let [alice, bob] = await pair();
    const write = device();
    for (const text of ["1", "2"]) await write(alice, bob, text);
    alice = await rotateAgent(alice);
    await write(alice, bob, "3");
    bob = await rotateAgent(bob);
    const { link } = await write(alice, bob, "4");
    for (const reader of [alice, bob]) expect(shape(await walkAs(reader, link))).toEqual([["4", "2+3", "1"]]);
  });

  test("a biome's new member learns no text from before its key", async () => {
    const [alice, bob] = await pair();
    const carol = await newAgent(network, "carol");
    const biome = await newBiome(alice, [bob]);
    const write = device();
    await write(alice, biome, "linked", { biome: true });
    await biome.post(alice, "missed");
    await biome.change({ remove: [bob], add: [carol] });
    const { link } = await write(alice, biome, "new", { biome: true });
    expect(shape(await walkAs(carol, link))).toEqual([["?+new", "sealed"]]);
    expect(shape(await walkAs(alice, link))).toEqual([["missed+new", "linked"]]);
    expect(shape(await walkAs(bob, link))).toEqual([["sealed"]]);
    const shut = patchPolicy(defaultPolicy(), { biomeDefaults: { canRead: false } });
    expect(shape(await walkHistory(await readerOf(alice, shut), link))).toEqual([["sealed"]]);
  });
});

describe("walking", () => {
  test("from any message, it merges every sender's chain", async () => {
    const [alice, bob] = await pair();
    const write = device();
    const sent = [];
    for (const text of ["a1", "b1", "a2", "b2", "a3"])
      sent.push(await (text[0] === "a" ? write(alice, bob, text) : write(bob, alice, text)));
    const walked = await walkAs(bob, sent[0].root, { merge: true });
    expect(walked.start).toBe(sent[0].link);
    expect(shape(walked)).toEqual([["a2", "a1"], ["b1"]]);
    expect(bodies(walked)).toEqual(["a1", "b1", "a2", "b2", "a3"]);
    expect(walked.transcript.filter(({ unlisted }) => unlisted).map(({ body }) => body)).toEqual([
      "b2",
      "a3",
    ]);
    expect(shape(await walkAs(bob, sent[4].link, { merge: true }))).toEqual([["a3", "a2", "a1"], ["b1"]]);
  });

  test("two devices make a fork, and neither branch misses a message", async () => {
    const [alice, bob] = await pair();
    const [laptop, phone] = [device(), device()];
    const { link: shared } = await laptop(alice, bob, "1");
    await laptop(alice, bob, "2");
    await phone(alice, bob, "3");
    await laptop(alice, bob, "4");
    const walked = await walkAs(bob, (await phone(alice, bob, "5")).link, { merge: true });
    expect(shape(walked)).toEqual([["4+5", "2+3", "1"], ["2"]]);
    expect(walked.segments[1].forksFrom).toBe(shared);
    expect(bodies(walked)).toEqual(["1", "2", "3", "4", "5"]);
  });

  test("it says where it ends early, and a merge goes on past the gap", async () => {
    const [alice, bob] = await pair();
    const write = device();
    const links = [];
    for (const text of ["1", "2", "3"]) links.push((await write(alice, bob, text)).link);
    network.blobs.stored.delete(links[1]);
    expect(findHistoryBreaks(await walkAs(bob, links[2]))).toEqual([
      { state: "missing", root: links[1], detail: "Storage does not have it yet." },
    ]);
    expect(shape(await walkAs(bob, links[2], { merge: true }))).toEqual([["3", "missing"], ["1"]]);
  });

  test("a link is refused unless its creator signed it, and one sealed to its creator is no error", async () => {
    const [alice, bob] = await pair();
    const forger = { ...alice, signer: await fundedSigner(network) };
    const forged = await storeLink(forger, bob, [], await storeLink(alice, bob, []));
    expect(shape(await walkAs(bob, await storeLink(alice, bob, [], forged)))).toEqual([["", "refused"]]);
    expect(shape(await walkAs(bob, await storeLink(alice, alice, [])))).toEqual([["sealed"]]);
    expect(shape(await walkAs(bob, await network.blobs.upload(toUtf8("{}"))))).toEqual([["refused"]]);
  });

  test("a link's signer is checked as of the envelope that references it", async () => {
    const [old, bob] = await pair();
    const early = await storeLink(old, bob, []);
    await send(old, bob, "names it in time", { history: early });
    const alice = await rotateAgent(old);
    const late = await storeLink(old, bob, [], early);
    await send(alice, bob, "names it too late", { history: late });
    expect(shape(await walkAs(bob, late, { merge: true }))).toEqual([["refused"], [""]]);
  });

  test("a body is only a claim until it matches the envelope", async () => {
    const [alice, bob] = await pair();
    const [honest, misquoted] = [await send(alice, bob, "yes"), await send(bob, alice, "I owe nothing")];
    const invented = { ...honest, root: `0x${"ab".repeat(32)}` };
    const link = await storeLink(alice, bob, [
      entryOf(honest, "yes"),
      entryOf(misquoted, "I owe 5"),
      entryOf(invented, "said"),
    ]);
    expect((await walkAs(bob, link)).segments[0].links[0].entries).toMatchObject([
      { check: "matches", body: "yes" },
      { check: "differs", body: "I owe nothing", claim: "I owe 5" },
      { check: "claimed", body: "said" },
    ]);
  });

  test("a contact cannot have the reader's other messages filled into its chain, or redate its own", async () => {
    const [alice, bob] = await pair();
    const mallory = await newAgent(network, "mallory");
    const [secret, own] = [await send(alice, bob, "private"), await send(mallory, bob, "hello")];
    const entries = [
      entryOf(secret, undefined),
      entryOf(secret, "a guess"),
      { ...entryOf(own, undefined), ts: 5 },
    ];
    const link = await storeLink(mallory, bob, entries);
    await send(mallory, bob, "see", { history: link });
    const walked = await walkAs(bob, link, { merge: true });
    expect(JSON.stringify(walked)).not.toContain("private");
    expect(walked.segments[0].links[0].entries).toMatchObject([
      { check: "claimed" },
      { check: "differs" },
      { ts: own.envelope.ts, body: "hello" },
    ]);
  });

  test("a chain of 2,000 links is walked to its end", async () => {
    const [alice, bob] = await pair();
    let head: string;
    for (let n = 0; n < 2000; n++)
      head = await storeLink(
        alice,
        bob,
        [{ ts: n, from: alice.name, rootHash: `0x${"ab".repeat(32)}`, body: `${n}` }],
        head,
      );
    expect(bodies(await walkAs(bob, head))).toEqual(Array.from({ length: 2000 }, (_, n) => `${n}`));
  }, 180_000);

  test("walking the reference SDK's chain gives the same result as that SDK", async () => {
    const { history } = vectors.manifests;
    await claimName(network, network.operator, "hermes.eth");
    const { ens, records } = vectorAccount(history.createdBy);
    await claimName(network, network.operator, ens);
    await publishRecords(network, network.operator, ens, records);
    for (const { blob } of history.links) await network.blobs.upload(toUtf8(blob));
    const { address, x25519: keys } = vectorAccount(history.reader);
    const identity = { name: history.reader, address, keys, formerKeys: [], formerAddresses: [] };
    expect((await walkAs({ network, identity }, history.head)).transcript.toReversed()).toMatchObject(
      history.walk,
    );
  });
});

test("pinned messages travel with a message, to someone who never had them", async () => {
  const [alice, bob] = await pair();
  const carol = await newAgent(network, "carol");
  await send(bob, alice, "the plan");
  const inbox = inboxOf(alice);
  await inbox.sync();
  const pins = inbox.items().filter(isMessage).map(toPinnedMessage);
  const { envelope } = await deliver(alice, { to: carol.name, text: "see this", links: {}, pins });
  expect((await walkAs(carol, envelope.context, { merge: true })).segments).toMatchObject([
    {
      links: [
        {
          kind: "context",
          createdBy: alice.name,
          entries: [{ from: bob.name, body: "the plan", check: "claimed" }],
        },
      ],
    },
  ]);
});
