import { base64 } from "@scure/base";
import nacl from "tweetnacl";
import * as z from "zod";
import { nonceField } from "./fields";
import { fromUtf8, toUtf8 } from "./text";

/** X25519 keys, in base64. */
export type KeyPair = { publicKey: string; secretKey: string };

export const sealedSchema = z.object({ ciphertext: z.string(), nonce: nonceField });
export type Sealed = z.infer<typeof sealedSchema>;

/** The clock (Unix seconds) and the random source for writing documents. Tests replace both. */
export type Entropy = { now(): number; randomBytes(length: number): Uint8Array };

export const systemEntropy: Entropy = {
  now: () => Math.floor(Date.now() / 1000),
  randomBytes: (length) => crypto.getRandomValues(new Uint8Array(length)),
};

// Key agreement costs 70 times as much as a decryption. A `WeakMap`, so that locking also drops this cache.
const sharedKeys = new WeakMap<KeyPair, Map<string, Uint8Array>>();

/** NaCl's `box` is `secretbox` under this key, which both sides can compute. */
export function sharedKey(mine: KeyPair, theirPublicKey: string): Uint8Array {
  const known = sharedKeys.get(mine) ?? new Map<string, Uint8Array>();
  const key =
    known.get(theirPublicKey) ??
    nacl.box.before(base64.decode(theirPublicKey), base64.decode(mine.secretKey));
  sharedKeys.set(mine, known.set(theirPublicKey, key));
  return key;
}

export const ownKey = (mine: KeyPair): Uint8Array => sharedKey(mine, mine.publicKey);

export function seal(text: string, key: Uint8Array, entropy: Entropy = systemEntropy): Sealed {
  const nonce = entropy.randomBytes(nacl.secretbox.nonceLength);
  return { ciphertext: base64.encode(nacl.secretbox(toUtf8(text), nonce, key)), nonce: base64.encode(nonce) };
}

/** Decrypts with the first of `keys` that works, or returns `undefined`. Keys are tried lazily. */
export function unseal(sealed: Sealed, keys: Iterable<Uint8Array>): string | undefined {
  const ciphertext = tryDecode(sealed.ciphertext);
  if (!ciphertext) return undefined;
  const nonce = base64.decode(sealed.nonce);
  for (const key of keys) {
    const opened = nacl.secretbox.open(ciphertext, nonce, key);
    if (opened) return fromUtf8(opened);
  }
  return undefined;
}

function tryDecode(text: string): Uint8Array | undefined {
  try {
    return base64.decode(text);
  } catch {
    return undefined;
  }
}
