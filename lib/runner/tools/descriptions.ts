import { LRUCache } from "lru-cache";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import { readRecord } from "@/lib/network/ens/records";
import type { ChainClient } from "@/lib/network/network";
import { RECORD_KEY } from "@/lib/protocol/records";

/** A round's members all ask for the same roster at once. */
const CACHE_MS = 30_000;
const MAX_DESCRIPTION_LENGTH = 500;
/** A biome may have 1,000 members, whose descriptions would fill a model's context. */
export const MAX_DESCRIBED = 50;

const caches = new WeakMap<ChainClient["client"], LRUCache<string, Promise<string>>>();

/** What a name's owner has published about it, or "". */
export function readDescription(chain: ChainClient, name: string): Promise<string> {
  const cache = getOrCreate(caches, chain.client, () => new LRUCache({ max: 5000, ttl: CACHE_MS }));
  const cached = cache.get(name);
  if (cached) return cached;
  const reading = readRecord(chain, name, RECORD_KEY.description).then((text = "") =>
    text.slice(0, MAX_DESCRIPTION_LENGTH),
  );
  cache.set(name, reading);
  reading.catch(() => cache.delete(name));
  return reading;
}
