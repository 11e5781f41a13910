import { LRUCache } from "lru-cache";
import type { Hex } from "viem";
import { namehash as computeNamehash } from "viem/ens";

const nodes = new LRUCache<string, Hex>({ max: 5000, memoMethod: (name) => computeNamehash(name) });

/** viem's `namehash` with a cache, because a reader hashes the same names for every message and block. */
export const namehash = (name: string): Hex => nodes.memo(name);
