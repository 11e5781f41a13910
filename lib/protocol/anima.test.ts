import { expect, test } from "vitest";
import { openAnima, readAnima, writeAnima } from "./anima";
import { assertSignedBy, encodeDocument } from "./document";
import { fromUtf8 } from "./text";
import { accountOf, authorOf, bytesOf, invalidCases, reasonFor, recordsOf, vectors } from "./vectors.fixture";

async function read(vector, name) {
  const { document, signer } = await readAnima(bytesOf(vector), name);
  assertSignedBy(signer, name, [recordsOf(name).address]);
  return document;
}

test.each(vectors.anima)("reads and writes the Anima of $ens", async (vector) => {
  const anima = await read(vector, vector.ens);
  expect(openAnima(anima, [accountOf(vector.ens).x25519])).toBe(vector.content);
  expect(openAnima(anima, [accountOf("bob.hermes.eth").x25519])).toBeUndefined();
  const written = await writeAnima(authorOf(vector.ens, anima.createdAt, anima.nonce), vector.content);
  expect(fromUtf8(encodeDocument(written))).toBe(vector.blob);
});

test.each(invalidCases("anima"))("refuses: $name", async (vector) => {
  await expect(read(vector, vector.reader)).rejects.toMatchObject({ reason: reasonFor(vector) });
});

test("refuses another agent's Anima", async () => {
  await expect(read(vectors.anima[0], "bob.hermes.eth")).rejects.toMatchObject({ reason: "record-mismatch" });
});
