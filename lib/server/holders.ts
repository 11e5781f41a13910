import { LRUCache } from "lru-cache";
import { readOwner } from "@/lib/network/ens-names";
import { ADDR, readRecord } from "@/lib/network/ens-records";
import type { Ledger } from "@/lib/network/network";

/** Who owns a name, and the account that it points to. */
export type Holder = { owner?: string; address?: string };

export type HolderOf = (name: string, options?: { fresh: boolean }) => Promise<Holder>;

/** A rotation or a transfer takes up to this long to count. Without it, each call would wait for the chain. */
const REMEMBERED_MS = 1000;

export function rememberHolders(ledger: Ledger): HolderOf {
  const cache = new LRUCache<string, Holder>({
    max: 5000,
    ttl: REMEMBERED_MS,
    ignoreFetchAbort: true,
    async fetchMethod(name) {
      const [owner, address] = await Promise.all([readOwner(ledger, name), readRecord(ledger, name, ADDR)]);
      return { owner, address };
    },
  });
  return (name, options) => cache.forceFetch(name, { forceRefresh: options?.fresh });
}
