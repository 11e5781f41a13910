// In Node, `#chacha` is this file and not `portable.ts`, because OpenSSL's cipher is several times as fast.
import { createCipheriv, createDecipheriv } from "node:crypto";

const OPTIONS = { authTagLength: 16 };

export function seal(key: Uint8Array, nonce: Uint8Array, buffer: Uint8Array): Uint8Array {
  const cipher = createCipheriv("chacha20-poly1305", key, nonce, OPTIONS);
  buffer.set(cipher.update(buffer.subarray(0, -16)));
  cipher.final();
  buffer.set(cipher.getAuthTag(), buffer.length - 16);
  return buffer;
}

export function open(key: Uint8Array, nonce: Uint8Array, sealed: Uint8Array): Uint8Array {
  const cipher = createDecipheriv("chacha20-poly1305", key, nonce, OPTIONS).setAuthTag(sealed.subarray(-16));
  const bytes = cipher.update(sealed.subarray(0, -16));
  cipher.final();
  return bytes;
}
