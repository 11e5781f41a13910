import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { readOwner } from "@/lib/network/ens/names";
import { ADDR_KEY, readRecord } from "@/lib/network/ens/records";
import type { ChainClient } from "@/lib/network/network";
import type { Database } from "../db/database";

/** A name's ENS owner, and the account in its `addr` record. */
export type NameOwner = { owner?: string; address?: string };

export type NameOwnerLookup = (name: string, options?: { fresh: boolean }) => Promise<NameOwner>;

/** The cache spares each request a chain read, but delays a rotation or a transfer by up to this long. */
const CACHE_MS = 1000;

const CONCURRENCY = 50;

export function createOwnerLookup(chain: ChainClient): NameOwnerLookup {
  // The TTL starts when the look-up does, so a look-up that hangs does not block later ones.
  const cache = new LRUCache<string, Promise<NameOwner>>({
    max: 5000,
    ttl: CACHE_MS,
    async memoMethod(name) {
      const [owner, address] = await Promise.all([readOwner(chain, name), readRecord(chain, name, ADDR_KEY)]);
      return { owner, address };
    },
  });
  return (name, options) => cache.memo(name, { forceRefresh: options?.fresh });
}

/** Looks up each agent that has an endpoint, so that its last known owner is recent in a chain outage. */
export async function refreshNameOwners(db: Database, lookUpOwner: NameOwnerLookup): Promise<void> {
  const rows = await db.selectFrom("endpoints").select("name").distinct().execute();
  // Errors are ignored here. A request that needs the name will report its own.
  await pLimit(CONCURRENCY).map(rows, ({ name }) => lookUpOwner(name).catch(() => {}));
}
