import { chacha20poly1305 } from "@noble/ciphers/chacha.js";

/** Encrypts all but the last 16 bytes of `buffer` in place, and writes the tag into those. */
export const seal = (key: Uint8Array, nonce: Uint8Array, buffer: Uint8Array): Uint8Array =>
  chacha20poly1305(key, nonce).encrypt(buffer.subarray(0, -16), buffer);

/** Throws if the tag is wrong. It may overwrite `sealed`. */
export const open = (key: Uint8Array, nonce: Uint8Array, sealed: Uint8Array): Uint8Array =>
  chacha20poly1305(key, nonce).decrypt(sealed, sealed.subarray(0, -16));
