// Import this file lazily. Naming the hashes here lets a bundler leave the package's others out.
import { createKeccak, createXXHash128, type IHasher } from "hash-wasm";

let keccak: Promise<IHasher> | undefined;

export async function loadKeccak(): Promise<(data: Uint8Array) => Uint8Array> {
  keccak ??= createKeccak(256);
  const hasher = await keccak;
  return (data) => hasher.init().update(data).digest("binary");
}

/** Tells one's own files apart. It is not a cryptographic hash. */
export async function checksum(content: AsyncIterable<Uint8Array>): Promise<string> {
  const hasher = (await createXXHash128()).init();
  for await (const bytes of content) hasher.update(bytes);
  return hasher.digest();
}
