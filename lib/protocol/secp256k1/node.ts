// In Node, `#secp256k1` and `#key-account` are this file. libsecp256k1 is several times as fast, but too large for a page.
import { LRUCache } from "lru-cache";
import { pointFromScalar, recover, signRecoverable } from "tiny-secp256k1";
import {
  type Address,
  bytesToHex,
  type Hash,
  type Hex,
  hashMessage,
  hashTypedData,
  hexToBytes,
  keccak256,
  type LocalAccount,
  serializeSignature,
  serializeTransaction,
} from "viem";
import { publicKeyToAddress, toAccount } from "viem/accounts";

/** An address and its checksum cost two hashes, and a few keys sign most of what a reader sees. */
const addresses = new LRUCache<Hex, Address>({ max: 1000, memoMethod: (key) => publicKeyToAddress(key) });

/** `compact` is r and s. */
export function recoverAddress(hash: Hash, compact: Uint8Array, parity: 0 | 1): Address {
  const key = recover(hexToBytes(hash), compact, parity, false);
  if (!key) throw new Error("No key has made this signature.");
  return addresses.memo(bytesToHex(key));
}

/** Gives the same signatures as viem's function of this name, since both follow RFC 6979. */
export function privateKeyToAccount(privateKey: Hex): LocalAccount {
  const secret = hexToBytes(privateKey);
  function sign(hash: Hash) {
    const { signature, recoveryId: yParity } = signRecoverable(hexToBytes(hash), secret);
    return {
      r: bytesToHex(signature.subarray(0, 32)),
      s: bytesToHex(signature.subarray(32)),
      yParity,
      v: BigInt(27 + yParity),
    };
  }
  return toAccount({
    // It returns null only for a key that it would have thrown for.
    address: addresses.memo(bytesToHex(pointFromScalar(secret, false) as Uint8Array)),
    signMessage: async ({ message }) => serializeSignature(sign(hashMessage(message))),
    signTypedData: async (data) => serializeSignature(sign(hashTypedData(data))),
    signTransaction: async (transaction) =>
      serializeTransaction(transaction, sign(keccak256(serializeTransaction(transaction)))),
  });
}
