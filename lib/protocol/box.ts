import nacl from "tweetnacl";
import * as z from "zod";
import { base64 } from "#base64";
import { deriveBoxKey } from "#x25519";
import { nonceField } from "./fields";
import { randomBytes } from "./random";
import { fromUtf8, toUtf8 } from "./text";

/** X25519 keys, in base64. */
export type KeyPair = { publicKey: string; secretKey: string };

export const sealedSchema = z.object({ ciphertext: z.string(), nonce: nonceField });
export type SealedText = z.infer<typeof sealedSchema>;

/** The clock (Unix seconds) and the random source for writing documents. Tests replace both. */
export type ClockAndRandom = { now(): number; randomBytes(length: number): Uint8Array };

export const systemClockAndRandom: ClockAndRandom = {
  now: () => Math.floor(Date.now() / 1000),
  randomBytes,
};

// Key agreement costs 70 times as much as a decryption. A `WeakMap`, so that locking also drops this cache.
const sharedKeyCache = new WeakMap<KeyPair, Map<string, Uint8Array>>();

/** NaCl's `box` is `secretbox` under this key, which both sides can compute. */
export function sharedKey(keyPair: KeyPair, theirPublicKey: string): Uint8Array {
  const cache = sharedKeyCache.get(keyPair) ?? new Map<string, Uint8Array>();
  const key =
    cache.get(theirPublicKey) ??
    deriveBoxKey(base64.decode(theirPublicKey), base64.decode(keyPair.secretKey));
  sharedKeyCache.set(keyPair, cache.set(theirPublicKey, key));
  return key;
}

export const selfEncryptionKey = (keyPair: KeyPair): Uint8Array => sharedKey(keyPair, keyPair.publicKey);

export function seal(
  text: string,
  key: Uint8Array,
  entropy: ClockAndRandom = systemClockAndRandom,
): SealedText {
  const nonce = entropy.randomBytes(nacl.secretbox.nonceLength);
  return { ciphertext: base64.encode(nacl.secretbox(toUtf8(text), nonce, key)), nonce: base64.encode(nonce) };
}

/** Decrypts with the first of `keys` that works, or returns `undefined`. Keys are tried lazily. */
export function unseal(sealed: SealedText, keys: Iterable<Uint8Array>): string | undefined {
  const ciphertext = tryDecodeBase64(sealed.ciphertext);
  if (!ciphertext) return undefined;
  const nonce = base64.decode(sealed.nonce);
  for (const key of keys) {
    const opened = nacl.secretbox.open(ciphertext, nonce, key);
    if (opened) return fromUtf8(opened);
  }
  return undefined;
}

function tryDecodeBase64(text: string): Uint8Array | undefined {
  try {
    return base64.decode(text);
  } catch {
    return undefined;
  }
}
