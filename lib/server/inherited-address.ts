import { LRUCache } from "lru-cache";
import { ChainUnavailableError } from "@/lib/network/chain-unavailable";
import { type Ledger, readHead } from "@/lib/network/network";
import { readBothOwnerships } from "@/lib/network/ownership/read";
import { NOW, tenureAt } from "@/lib/network/ownership/tenures";
import { RecordHistory } from "@/lib/network/record-history";
import type { Holder } from "./holders";

/** Whether the name was transferred and its `addr` is still the one that an earlier owner set. */
export type IsInherited = (name: string, holder: Holder) => Promise<boolean>;

/** Results expire soon, because the owner can adopt an inherited address by setting it again. */
const CACHE_MS = 60_000;

async function readInherited(ledger: Ledger, name: string, holder: Holder): Promise<boolean> {
  const head = await readHead(ledger);
  const history = new RecordHistory(ledger);
  const changes = (of: string, key: string) => history.changes(of, key, head);
  const [ownership] = await readBothOwnerships({ ledger, changes }, name, name);
  const { owner, party } = tenureAt(ownership, NOW);
  // The name changed between the two reads. This error becomes a 503, so the client tries again.
  if (ownership.address?.toLowerCase() !== holder.address?.toLowerCase()) throw new ChainUnavailableError();
  return party !== owner;
}

export function inheritanceCheck(ledger: Ledger): IsInherited {
  const cache = new LRUCache<string, boolean, [string, Holder]>({
    max: 5000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => readInherited(ledger, ...context),
  });
  return (name, holder) =>
    cache.forceFetch(`${name} ${holder.owner} ${holder.address}`, { context: [name, holder] });
}
