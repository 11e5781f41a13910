import { LRUCache } from "lru-cache";
import { RecordHistory } from "@/lib/network/ens/history/record-history";
import { LATEST_POSITION, ownershipPeriodAt } from "@/lib/network/ens/ownership/periods";
import { readOwnershipPair } from "@/lib/network/ens/ownership/read-ownership";
import { type ChainClient, readHeadNumber } from "@/lib/network/network";
import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import type { NameOwner } from "./name-owners";

/** Whether the name was transferred and its `addr` is still the one that an earlier owner set. */
export type InheritedAddressCheck = (name: string, nameOwner: NameOwner) => Promise<boolean>;

/** Results expire soon, because the owner can adopt an inherited address by setting it again. */
const CACHE_MS = 60_000;

async function isAddressInherited(chain: ChainClient, name: string, nameOwner: NameOwner): Promise<boolean> {
  const head = await readHeadNumber(chain);
  const history = new RecordHistory(chain);
  const changes = (of: string, key: string) => history.changes(of, key, head);
  const [ownership] = await readOwnershipPair({ chain, changes }, name, name);
  const { owner, party } = ownershipPeriodAt(ownership, LATEST_POSITION);
  // The name changed between the two reads. This error becomes a 503, so the client tries again.
  if (ownership.address?.toLowerCase() !== nameOwner.address?.toLowerCase())
    throw new ChainUnavailableError();
  return party !== owner;
}

export function createInheritedAddressCheck(chain: ChainClient): InheritedAddressCheck {
  const cache = new LRUCache<string, boolean, [string, NameOwner]>({
    max: 5000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => isAddressInherited(chain, ...context),
  });
  return (name, nameOwner) =>
    cache.forceFetch(`${name} ${nameOwner.owner} ${nameOwner.address}`, { context: [name, nameOwner] });
}
