// The STREAM construction with ChaCha20-Poly1305, with the nonces of age's payload.
import { open, seal } from "#chacha";
import { TAG_BYTES } from "./file";

export type ChunkPosition = { index: number; isLast: boolean };

/** The nonce holds the chunk's place, so a chunk that is moved, repeated or cut off fails its check. */
function nonceAt({ index, isLast }: ChunkPosition): Uint8Array {
  const nonce = new Uint8Array(12);
  new DataView(nonce.buffer).setUint32(7, index);
  nonce[11] = Number(isLast);
  return nonce;
}

/** Encrypts the first `length` bytes of `buffer` in place. It needs room for the tag after them. */
export const encryptChunk = (
  key: Uint8Array,
  position: ChunkPosition,
  buffer: Uint8Array,
  length: number,
): Uint8Array => seal(key, nonceAt(position), buffer.subarray(0, length + TAG_BYTES));

/** `length` is that of the plaintext. Storage may add or drop trailing zeros, since they leave a root unchanged. */
export function decryptChunk(
  key: Uint8Array,
  position: ChunkPosition,
  stored: Uint8Array,
  length: number,
): Uint8Array | undefined {
  const sealed = new Uint8Array(length + TAG_BYTES);
  sealed.set(stored.subarray(0, sealed.length));
  try {
    return open(key, nonceAt(position), sealed);
  } catch {
    return undefined;
  }
}
