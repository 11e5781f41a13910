import { type Address, type Hash, type Hex, hashMessage, hexToBytes } from "viem";
import { recoverAddress } from "#secp256k1";

/** Recovers the address that signed a hash, as `ecrecover` does. `author` is only a cache key. */
export function recoverHashSigner(hash: Hash, sig: Hex, author?: string): Address {
  const bytes = hexToBytes(sig);
  const parity = bytes.length === 65 ? [0, 1, 27, 28].indexOf(bytes[64] ?? -1) % 2 : -1;
  if (parity !== 0 && parity !== 1) throw new Error("The signature's last byte is not a valid recovery id.");
  return recoverAddress(hash, bytes.subarray(0, 64), parity, author);
}

/** The same for an EIP-191 signature of a text. */
export const recoverSigner = (text: string, sig: Hex, author?: string): Address =>
  recoverHashSigner(hashMessage(text), sig, author);
