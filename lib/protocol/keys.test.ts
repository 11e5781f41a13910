import { expect, test } from "vitest";
import {
  agentKeysFromPrivateKey,
  agentKeyText,
  deriveAgentPrivateKey,
  isEoaSignature,
  keygenText,
  keyPairFromSignature,
  seedFromSignature,
  USER_KEY_TEXT,
  unlockText,
} from "./keys";
import ownKeys from "./vectors/agent-keys.json";
import { vectorAuthor, vectors } from "./vectors.fixture";

test.each(vectors.keygen.cases)("derives the $scheme key from '$message'", async (vector) => {
  const texts = {
    sdk: keygenText(vector.version),
    "web-user": USER_KEY_TEXT,
    "web-agent": agentKeyText(vector.ens),
  };
  const signature = await vectorAuthor(vector.account).signText(texts[vector.scheme]);
  expect(signature).toBe(vector.signature);
  expect(keyPairFromSignature(signature)).toEqual({
    publicKey: vector.publicKey,
    secretKey: vector.secretKey,
  });
});

test.each(ownKeys.cases)("derives $name, generation $generation, on chain $chainId", async (vector) => {
  expect(unlockText(vector.chainId)).toBe(vector.message);
  expect(seedFromSignature(vector.signature)).toBe(vector.seed);
  expect(
    await agentKeysFromPrivateKey(deriveAgentPrivateKey(vector.seed, vector.name, vector.generation)),
  ).toMatchObject({
    privateKey: vector.privateKey,
    address: vector.address,
    keys: { publicKey: vector.x25519PublicKey },
  });
});

test.each(ownKeys.cases)("v as 0 or 1 gives the same seed (%#)", async ({ signature, seed, message }) => {
  const hardware = signature.replace(/1b$/, "00").replace(/1c$/, "01");
  expect(hardware).not.toBe(signature);
  expect(seedFromSignature(hardware)).toBe(seed);
  expect(await isEoaSignature(message, hardware, ownKeys.wallet)).toBe(true);
});

test("trusts only 65 bytes that recover to the wallet", async () => {
  const [{ message, signature }] = ownKeys.cases;
  expect(await isEoaSignature(message, signature, vectors.accounts[1].address)).toBe(false);
  expect(await isEoaSignature(message, `${signature}00`, ownKeys.wallet)).toBe(false);
  expect(await isEoaSignature(message, `0x${"00".repeat(65)}`, ownKeys.wallet)).toBe(false);
  expect(await isEoaSignature(message, "0x", ownKeys.wallet)).toBe(false);
});
