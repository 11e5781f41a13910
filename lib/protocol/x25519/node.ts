// In Node, `#x25519` is this file, because OpenSSL agrees on a key many times as fast as TweetNaCl.
import { createPrivateKey, createPublicKey, diffieHellman, type KeyObject } from "node:crypto";
import { hsalsa } from "@noble/ciphers/salsa.js";
import * as portable from "./portable";

const SALSA_CONSTANT = new Uint32Array([0x61707865, 0x3320646e, 0x79622d32, 0x6b206574]);

const toBase64Url = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64url");

/** Node derives the public key `x` itself, and needs only that the field is there. */
const importSecret = (secret: Uint8Array): KeyObject =>
  createPrivateKey({ format: "jwk", key: { kty: "OKP", crv: "X25519", d: toBase64Url(secret), x: "" } });

export const derivePublicKey = (secret: Uint8Array): Uint8Array =>
  new Uint8Array(
    Buffer.from(createPublicKey(importSecret(secret)).export({ format: "jwk" }).x ?? "", "base64url"),
  );

/** NaCl's `crypto_box_beforenm`: HSalsa20 of the X25519 shared secret. */
export function deriveBoxKey(theirKey: Uint8Array, secret: Uint8Array): Uint8Array {
  let shared: Uint8Array;
  try {
    const publicKey = createPublicKey({
      format: "jwk",
      key: { kty: "OKP", crv: "X25519", x: toBase64Url(theirKey) },
    });
    shared = new Uint8Array(diffieHellman({ publicKey, privateKey: importSecret(secret) }));
  } catch {
    // OpenSSL refuses the few keys of low order. All readers must judge a message alike, so NaCl decides.
    return portable.deriveBoxKey(theirKey, secret);
  }
  const key = new Uint32Array(8);
  hsalsa(SALSA_CONSTANT, new Uint32Array(shared.buffer), new Uint32Array(4), key);
  return new Uint8Array(key.buffer);
}
