import { expect, test } from "vitest";
import { createSignedAnima, openAnima, parseSignedAnima } from "./anima";
import { assertSignedBy, encodeDocument } from "./document";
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

async function read(vector, name) {
  const { document, signer } = await parseSignedAnima(vectorBytes(vector), name);
  assertSignedBy(signer, name, [vectorRecords(name).address]);
  return document;
}

test.each(vectors.anima)("reads and writes the Anima of $ens", async (vector) => {
  const anima = await read(vector, vector.ens);
  expect(openAnima(anima, [vectorAccount(vector.ens).x25519])).toBe(vector.content);
  expect(openAnima(anima, [vectorAccount("bob.hermes.eth").x25519])).toBeUndefined();
  const written = await createSignedAnima(
    vectorAuthor(vector.ens, anima.createdAt, anima.nonce),
    vector.content,
  );
  expect(fromUtf8(encodeDocument(written))).toBe(vector.blob);
});

test.each(invalidVectors("anima"))("refuses: $name", async (vector) => {
  await expect(read(vector, vector.reader)).rejects.toMatchObject({ reason: expectedReason(vector) });
});

test("refuses another agent's Anima", async () => {
  await expect(read(vectors.anima[0], "bob.hermes.eth")).rejects.toMatchObject({ reason: "record-mismatch" });
});
