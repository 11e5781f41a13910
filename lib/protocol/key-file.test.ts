import { expect, test } from "vitest";
import { parseKeyFile } from "./key-file";
import { formatSecretFile } from "./secret-file";
import { vectors } from "./vectors.fixture";

const { text } = vectors.keystore;
const changed = (changes) => JSON.stringify({ ...JSON.parse(text), ...changes });

test("reads the reference's keystore and writes it back the same", () => {
  expect(formatSecretFile(parseKeyFile(text))).toBe(`${text}\n`);
});

test("keeps unknown fields", () => {
  const biomes = { "lab.eth": { version: 1, K: "k", fetchedAt: 1 } };
  expect(parseKeyFile(changed({ biomes })).biomes).toEqual(biomes);
});

test("reads a file that Notepad saved", () => {
  expect(parseKeyFile(`\ufeff${text.replaceAll("\n", "\r\n")}\r\n`)).toEqual(parseKeyFile(text));
});

test("refuses keys that do not belong together", () => {
  const [alice, bob] = vectors.accounts;
  const x25519 = { ...alice.x25519, publicKey: bob.x25519.publicKey };
  expect(() => parseKeyFile(changed({ x25519 }))).toThrow("do not belong together");
  expect(() => parseKeyFile(changed({ privateKey: bob.privateKey }))).toThrow("does not belong");
});

test("names the fault, and never quotes the file", () => {
  expect(() => parseKeyFile(changed({ address: "0x12" }))).toThrow('its "address" is missing or damaged.');
  for (const wrong of ["{}", "[]", "null", '{"name": "app", "version": "1.0.0"}'])
    expect(() => parseKeyFile(wrong)).toThrow(
      /^This is not a key file. Check that you chose the right file.$/,
    );
  expect(() => parseKeyFile('{"kind": "hermes-console/recovery"}')).toThrow("It is a recovery file.");
  expect(() => parseKeyFile(text.replace('"IQwK', "IQwK"))).toThrow(
    /^This is not a key file: it is not valid JSON in UTF-8.$/,
  );
});
