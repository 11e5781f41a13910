import { base64 } from "@scure/base";
import { expect, test } from "vitest";
import { assertSignedBy, encodeDocument } from "./document";
import { createSignedManifest, parseSignedManifest } from "./manifest";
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

const { context, history, selfArchive, biomeHistory, biomeHistoryAcrossRotation } = vectors.manifests;
const links = [context, history, selfArchive, biomeHistory, biomeHistoryAcrossRotation].flatMap((chain) =>
  (chain.links ?? [chain]).map((link) => ({ reader: chain.reader, K: chain.K, ...link })),
);
const keysOf = ({ reader, K }) =>
  K ? { biomeKeys: [base64.decode(K)] } : { keys: [vectorAccount(reader).x25519] };

async function read(vector, keys = keysOf(vector)) {
  const { document, signer } = await parseSignedManifest(vectorBytes(vector), keys);
  assertSignedBy(signer, document.createdBy, [vectorRecords(document.createdBy).address]);
  return document;
}

test.each(links)("reads and writes $root", async (link) => {
  expect(await read(link)).toEqual(link.manifest);
  const author = vectorAuthor(link.manifest.createdBy, link.manifest.createdAt, JSON.parse(link.blob).nonce);
  const audience = link.K ? { biomeKey: base64.decode(link.K) } : vectorRecords(link.reader);
  expect(fromUtf8(encodeDocument(await createSignedManifest(author, link.manifest, audience)))).toBe(
    link.blob,
  );
});

test("opens for its creator, given the contact's key", async () => {
  const keys = {
    keys: [vectorAccount(history.createdBy).x25519],
    contactKeys: [vectorRecords(history.reader).publicKey],
  };
  expect(await read(history.links[0], keys)).toEqual(history.links[0].manifest);
});

test("the recipient cannot decrypt a self-archive", async () => {
  const link = { ...selfArchive.links[0], reader: selfArchive.cannotRead };
  await expect(read(link)).rejects.toMatchObject({ reason: "decryption" });
});

test.each(invalidVectors("manifest"))("refuses: $name", async (vector) => {
  await expect(read(vector)).rejects.toMatchObject({ reason: expectedReason(vector) });
});

test("refuses more than 100 entries", async () => {
  const manifest = { kind: "history", entries: Array(101).fill(context.manifest.entries[0]) };
  await expect(createSignedManifest(vectorAuthor(history.createdBy), manifest, {})).rejects.toThrow(
    "100 entries",
  );
});
