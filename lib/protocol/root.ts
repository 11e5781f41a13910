import { bytesToHex, type Hex, keccak256, pad } from "viem";
import { InvalidInputError } from "./errors";

/** The address of a blob: its 0G Storage Merkle root, in lower case. */
export type Root = Hex;

/** Parses a pasted root: in any letter case, with spaces or quotes around it, with or without `0x`. */
export function tryParseRoot(input: string): Root | undefined {
  const digits = /^["'`]?(?:0x)?([0-9a-f]{64})["'`]?$/.exec(input.trim().toLowerCase())?.[1];
  return digits ? `0x${digits}` : undefined;
}

export function parseRoot(label: string, input: string): Root {
  const root = tryParseRoot(input);
  if (!root)
    throw new InvalidInputError("INVALID_ARGUMENT", `${label} must be a root: 0x and 64 hex digits.`);
  return root;
}

const CHUNK_BYTES = 256;
const HASH_BYTES = 32;
/** For less than this, loading WebAssembly takes longer than it saves. */
const LARGE_BYTES = 64 * 1024;

export const computeRoot = (bytes: Uint8Array): Root => buildRoot(bytes, (data) => keccak256(data, "bytes"));

/** The same root as `computeRoot` gives, and ten times as fast for a large blob. */
export async function computeRootAsync(bytes: Uint8Array): Promise<Root> {
  if (bytes.length < LARGE_BYTES) return computeRoot(bytes);
  return buildRoot(bytes, await (await import("./wasm-hashes")).loadKeccak());
}

/** Each level of the tree overwrites the start of the one below it, in one buffer. */
function buildRoot(bytes: Uint8Array, hash: (data: Uint8Array) => Uint8Array): Root {
  if (bytes.length === 0) throw new InvalidInputError("INVALID_ARGUMENT", "An empty blob has no root.");
  const chunks = Math.ceil(bytes.length / CHUNK_BYTES);
  const unit = Math.max(1, 2 ** Math.ceil(Math.log2(chunks)) / 16);
  let count = Math.ceil(chunks / unit) * unit;
  const level = new Uint8Array(HASH_BYTES * count);
  for (let index = 0; index < count; index++) {
    let chunk = bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
    if (chunk.length < CHUNK_BYTES) chunk = pad(chunk, { dir: "right", size: CHUNK_BYTES });
    level.set(hash(chunk), HASH_BYTES * index);
  }
  for (; count > 1; count = Math.ceil(count / 2))
    for (let index = 0; index < count; index += 2) {
      const pair = level.subarray(HASH_BYTES * index, HASH_BYTES * Math.min(index + 2, count));
      level.set(pair.length > HASH_BYTES ? hash(pair) : pair, (HASH_BYTES * index) / 2);
    }
  return bytesToHex(level.subarray(0, HASH_BYTES));
}

/** Appending zero bytes may not change a blob's root, so a padded copy must parse like the original. */
export function stripZeroPadding(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(0, bytes.findLastIndex((byte) => byte !== 0) + 1);
}
