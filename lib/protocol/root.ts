import { bytesToHex, concatBytes, type Hex, keccak256 } from "viem";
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
const ZERO_LEAF = keccak256(new Uint8Array(CHUNK_BYTES), "bytes");

export function computeRoot(bytes: Uint8Array): Root {
  if (bytes.length === 0) throw new InvalidInputError("INVALID_ARGUMENT", "An empty blob has no root.");
  const chunks = Math.ceil(bytes.length / CHUNK_BYTES);
  const unit = Math.max(1, 2 ** Math.ceil(Math.log2(chunks)) / 16);
  let level = Array.from({ length: Math.ceil(chunks / unit) * unit }, (_, index) => {
    if (index >= chunks) return ZERO_LEAF;
    const chunk = new Uint8Array(CHUNK_BYTES);
    chunk.set(bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES));
    return keccak256(chunk, "bytes");
  });
  while (level.length > 1) level = hashPairs(level);
  return bytesToHex(concatBytes(level));
}

function hashPairs(level: Uint8Array[]): Uint8Array[] {
  return Array.from({ length: Math.ceil(level.length / 2) }, (_, index) => {
    const pair = level.slice(2 * index, 2 * index + 2);
    return pair.length === 2 ? keccak256(concatBytes(pair), "bytes") : concatBytes(pair);
  });
}

/** Appending zero bytes may not change a blob's root, so a padded copy must parse like the original. */
export function stripZeroPadding(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(0, bytes.findLastIndex((byte) => byte !== 0) + 1);
}
