import { secp256k1 } from "@noble/curves/secp256k1.js";
import { LRUCache } from "lru-cache";
import { type Address, bytesToHex, type Hash, hexToBytes } from "viem";
import { publicKeyToAddress } from "viem/utils";

const { BASE, Fn } = secp256k1.Point;

type Point = typeof BASE;
type Signature = ReturnType<typeof secp256k1.Signature.fromBytes>;

/** Precomputing a key's point table costs about this many recoveries, so it waits for that many uses. */
const USES_BEFORE_TABLE = 6;
const TABLE_WINDOW = 6;

const lastKeyByAuthor = new LRUCache<string, { key: Point; address: Address; uses: number }>({ max: 64 });

/**
 * `compact` is r and s. `author` is only a cache key: that author's last public key is tried first, since
 * verifying costs a third as much as recovering.
 */
export function recoverAddress(hash: Hash, compact: Uint8Array, parity: 0 | 1, author = ""): Address {
  const signature = secp256k1.Signature.fromBytes(compact).addRecoveryBit(parity);
  const last = lastKeyByAuthor.get(author);
  if (last && last.uses >= USES_BEFORE_TABLE && recoversTo(last.key, signature, hash)) return last.address;

  const key = signature.recoverPublicKey(hexToBytes(hash));
  if (last?.key.equals(key)) {
    if (++last.uses === USES_BEFORE_TABLE) last.key.precompute(TABLE_WINDOW);
    return last.address;
  }
  const address = publicKeyToAddress(bytesToHex(key.toBytes(false)));
  lastKeyByAuthor.set(author, { key, address, uses: 1 });
  return address;
}

/** ECDSA verification (SEC 1, 4.1.4) that also checks R's parity, so it accepts just what recovery does. */
function recoversTo(key: Point, { r, s, recovery }: Signature, hash: Hash): boolean {
  const inverse = Fn.inv(s);
  const point = BASE.multiplyUnsafe(Fn.mul(Fn.create(BigInt(hash)), inverse)).add(
    key.multiplyUnsafe(Fn.mul(r, inverse)),
  );
  const { x, y } = point.toAffine();
  return x === r && Number(y % 2n) === recovery;
}
