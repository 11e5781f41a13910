import { base64 } from "@scure/base";
import { describe, expect, test } from "vitest";
import { createSignedAnimus, parseSignedAnimus } from "./animus";
import {
  assertBiomeMatchesRecords,
  assertMayPost,
  createSignedBiome,
  needsNewBiomeKey,
  parseSignedBiome,
  unwrapBiomeKey,
} from "./biome";
import { unseal } from "./box";
import { assertSignedBy, encodeDocument } from "./document";
import { createBiomeEnvelope, parseSignedEnvelope } from "./envelope";
import { fromUtf8 } from "./text";
import {
  expectedReason,
  invalidVectors,
  vectorAccount,
  vectorAuthor,
  vectorBytes,
  vectorRecords,
  vectors,
} from "./vectors.fixture";

const { name, owner, versions, posts, animus } = vectors.biome;
const documentAt = (version) => JSON.parse(versions[version - 1].blob);
const keyAt = (version) => base64.decode(versions[version - 1].K);
const verified = ({ document, signer }, by) => {
  assertSignedBy(signer, document[by], [vectorRecords(document[by]).address]);
  return document;
};

async function readPinned(blob, version) {
  const biome = verified(await parseSignedBiome(blob), "ownerEns");
  assertBiomeMatchesRecords(biome, name, [`${version}`]);
  return biome;
}

async function readPost(blob, versionInForce) {
  const post = verified(await parseSignedEnvelope(blob), "from");
  const cited = versions.find(({ root }) => root === post.biome.root);
  assertMayPost(post, { cited: documentAt(cited.version), atAppend: documentAt(versionInForce) });
  return unseal(post, [keyAt(cited.version)]);
}

describe.each(versions)("version $version", (vector) => {
  test("gives its key to its members and to no one else", async () => {
    const biome = await readPinned(vectorBytes(vector), vector.version);
    for (const { ens, x25519 } of vectors.accounts) {
      const expected = vector.members.includes(ens) ? keyAt(vector.version) : undefined;
      expect(unwrapBiomeKey(biome, ens, [x25519])).toEqual(expected);
    }
  });

  test("is written byte for byte", async () => {
    const stored = documentAt(vector.version);
    const nonces = stored.members.map(({ ens }) => stored.wraps[ens].nonce);
    const written = await createSignedBiome(
      vectorAuthor(owner, stored.createdAt, ...nonces),
      stored,
      keyAt(vector.version),
    );
    expect(fromUtf8(encodeDocument(written))).toBe(vector.blob);
  });
});

test.each(posts)("reads and writes the post '$plaintext'", async (vector) => {
  expect(await readPost(vectorBytes(vector), vector.version)).toBe(vector.plaintext);
  const { ts, ...links } = vector.expect;
  const written = await createBiomeEnvelope(vectorAuthor(vector.from, ts, JSON.parse(vector.blob).nonce), {
    biome: { name, version: vector.version, root: versions[vector.version - 1].root },
    key: keyAt(vector.version),
    text: vector.plaintext,
    ...links,
  });
  expect(fromUtf8(encodeDocument(written))).toBe(vector.blob);
});

test.each(animus)("reads and writes the Animus of version $version", async (vector) => {
  const key = keyAt(vector.version);
  const read = verified(await parseSignedAnimus(vectorBytes(vector), documentAt(vector.version)), "ownerEns");
  expect(unseal(read, [key])).toBe(vector.content);
  const author = vectorAuthor(owner, read.createdAt, read.nonce);
  const written = await createSignedAnimus(author, { biomeName: name, key, text: vector.content });
  expect(fromUtf8(encodeDocument(written))).toBe(vector.blob);
});

const readers = {
  biomePost: (blob) => readPost(blob, 3),
  biomeDoc: (blob) => readPinned(blob, 3),
  animus: async (blob) => verified(await parseSignedAnimus(blob, documentAt(3)), "ownerEns"),
};

test.each(Object.keys(readers).flatMap(invalidVectors))("refuses: $name", async (vector) => {
  await expect(readers[vector.type](vectorBytes(vector))).rejects.toMatchObject({
    reason: expectedReason(vector),
  });
});

test("needs a new key after a removal or a change of key, but not after an addition", () => {
  const [first, added, removed] = [1, 2, 3].map((version) => documentAt(version).members);
  const rotated = first.with(1, {
    ...first[1],
    pubkey: vectorAccount("mallory.hermes.eth").x25519.publicKey,
  });
  expect(needsNewBiomeKey(first, added)).toBe(false);
  expect(needsNewBiomeKey(added, removed)).toBe(true);
  expect(needsNewBiomeKey(first, rotated)).toBe(true);
});

test("refuses more than 1,000 members", async () => {
  const draft = { ...documentAt(1), members: Array(1001).fill(documentAt(1).members[0]) };
  await expect(createSignedBiome(vectorAuthor(owner), draft, keyAt(1))).rejects.toThrow("1,000 members");
});

test("refuses an Animus that a member signed in its own name", async () => {
  const member = { ...vectorAuthor("bob.hermes.eth"), entropy: undefined };
  const blob = encodeDocument(
    await createSignedAnimus(member, { biomeName: name, key: keyAt(3), text: "Mine" }),
  );
  await expect(readers.animus(blob)).rejects.toMatchObject({ reason: "not-owner" });
});

test.each([{ rules: "be kind" }, { goal: 5 }])(
  "a biome that readers would refuse is not signed: %j",
  async (bad) => {
    const author = { ...vectorAuthor(owner), entropy: undefined, signText: expect.unreachable };
    await expect(createSignedBiome(author, { ...documentAt(1), ...bad }, keyAt(1))).rejects.toThrow(
      `This cannot be published. ${Object.keys(bad)}:`,
    );
  },
);
