import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { readOwner } from "@/lib/network/ens-names";
import { ADDR, readRecord } from "@/lib/network/ens-records";
import type { Ledger } from "@/lib/network/network";
import type { Database } from "./database";

/** Who owns a name, and the account that it points to. */
export type Holder = { owner?: string; address?: string };

export type HolderOf = (name: string, options?: { fresh: boolean }) => Promise<Holder>;

/** A rotation or a transfer takes up to this long to count. Without it, each call would wait for the chain. */
const REMEMBERED_MS = 1000;

const CONCURRENCY = 50;

export function rememberHolders(ledger: Ledger): HolderOf {
  // The time counts from the question, so that a look-up that hangs holds up no later one.
  const cache = new LRUCache<string, Promise<Holder>>({
    max: 5000,
    ttl: REMEMBERED_MS,
    async memoMethod(name) {
      const [owner, address] = await Promise.all([readOwner(ledger, name), readRecord(ledger, name, ADDR)]);
      return { owner, address };
    },
  });
  return (name, options) => cache.memo(name, { forceRefresh: options?.fresh });
}

/** Looks up every agent that has an endpoint, so that its last known holder is recent when the chain goes down. */
export async function refreshHolders(db: Database, holderOf: HolderOf): Promise<void> {
  const rows = await db.selectFrom("endpoints").select("name").distinct().execute();
  // A name that cannot be looked up now fails the call that needs it.
  await pLimit(CONCURRENCY).map(rows, ({ name }) => holderOf(name).catch(() => {}));
}
