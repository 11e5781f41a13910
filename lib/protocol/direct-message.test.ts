import fc from "fast-check";
import { namehash } from "viem/ens";
import { describe, expect, test } from "vitest";
import { assertAddressedTo, assertDirectSender, openDirectMessage } from "./direct-message";
import { encodeDocument, signDocument } from "./document";
import { createDirectEnvelope, parseSignedEnvelope } from "./envelope";
import { InvalidDocumentError } from "./invalid-document-error";
import { computeRoot } from "./root";
import { fromUtf8, toUtf8 } from "./text";
import {
  expectedReason,
  invalidVectors,
  vectorAccount,
  vectorAuthor,
  vectorBytes,
  vectorRecords,
  vectors,
} from "./vectors.fixture";

const ALICE = "alice.hermes.eth";
const BOB = "bob.hermes.eth";
const liveAlice = { ...vectorAuthor(ALICE), entropy: undefined };
const toBob = { to: BOB, publicKey: vectorRecords(BOB).publicKey };

async function read(blob, reader) {
  const signed = await parseSignedEnvelope(blob);
  const { document } = signed;
  const records = vectorRecords(document.from);
  assertAddressedTo(document, namehash(reader));
  assertDirectSender(signed, { now: records, atAppend: records });
  return {
    ...document,
    ...openDirectMessage(document, [vectorAccount(reader).x25519], [document.ephemeralPubKey]),
  };
}

describe.each(vectors.dms)("$name", (vector) => {
  test("is read by its recipient", async () => {
    expect(computeRoot(vectorBytes(vector))).toBe(vector.root);
    expect(await read(vectorBytes(vector), vector.to)).toMatchObject({
      text: vector.plaintext,
      ...vector.expect,
    });
  });

  test("is read by its sender", () => {
    const keys = [vectorAccount(vector.from).x25519];
    const { text } = openDirectMessage(JSON.parse(vector.blob), keys, [vectorRecords(vector.to).publicKey]);
    expect(text).toBe(vector.plaintext);
  });

  test("is written byte for byte", async () => {
    const { ts, ...links } = vector.expect;
    const envelope = await createDirectEnvelope(
      vectorAuthor(vector.from, ts, JSON.parse(vector.blob).nonce),
      {
        to: vector.to,
        publicKey: vectorRecords(vector.to).publicKey,
        text: vector.plaintext,
        ...links,
      },
    );
    expect(fromUtf8(encodeDocument(envelope))).toBe(vector.blob);
  });
});

test.each(invalidVectors("dm"))("refuses: $name", async (vector) => {
  await expect(read(vectorBytes(vector), vector.reader)).rejects.toMatchObject({
    reason: expectedReason(vector),
  });
});

test("verifies a version 1 envelope as it was signed", async () => {
  expect((await read(vectorBytes(vectors.legacyV1), BOB)).text).toBe(vectors.legacyV1.plaintext);
});

const resigned = async (changes) =>
  encodeDocument(
    await signDocument(
      { ...JSON.parse(vectors.dms[0].blob), sig: undefined, ...changes },
      liveAlice.signText,
    ),
  );

test("accepts an unknown field that the signature covers", async () => {
  expect((await read(await resigned({ later: { a: 1 } }), BOB)).text).toBe(vectors.dms[0].plaintext);
});

test("normalises names that were signed as typed", async () => {
  const blob = await resigned({ from: "Alice.Hermes.eth", to: "BOB.hermes.eth" });
  expect(await read(blob, BOB)).toMatchObject({ from: ALICE, to: BOB });
});

test.each([{ v: 1, thread: "t" }, { ts: 1e300 }, { nonce: "short" }, { ephemeralPubKey: undefined }])(
  "refuses a signed envelope with %j",
  async (changes) => {
    await expect(read(await resigned(changes), BOB)).rejects.toMatchObject({ reason: "malformed" });
  },
);

test("refuses a text over 1 MiB, counted in bytes", async () => {
  await expect(createDirectEnvelope(liveAlice, { ...toBob, text: "é".repeat(524_289) })).rejects.toThrow(
    "1 MiB",
  );
});

test("round-trips any text", async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: "binary" }), async (text) => {
      const envelope = await createDirectEnvelope(liveAlice, { ...toBob, text });
      expect((await read(encodeDocument(envelope), BOB)).text).toBe(text);
    }),
    { numRuns: 30 },
  );
});

test("refuses any altered field as invalid, and throws no other error", async () => {
  const original = JSON.parse(vectors.dms[0].blob);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...Object.keys(original)), fc.jsonValue(), async (member, value) => {
      fc.pre(value !== original[member]);
      const blob = toUtf8(JSON.stringify({ ...original, [member]: value }));
      await expect(read(blob, BOB)).rejects.toBeInstanceOf(InvalidDocumentError);
    }),
  );
});
