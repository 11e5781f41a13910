import { LRUCache } from "lru-cache";
import { zeroAddress } from "viem";
import { splitName } from "@/lib/protocol/names";
import { parsePublicKeyRecord, RECORD_KEY } from "@/lib/protocol/records";
import { type ChainClient, readHeadNumber } from "../../network";
import { comparePositions } from "../../rpc/logs";
import { endOfBlock, type RecordChange } from "../history/record-history";
import { type NameRegistration, readRegistration, registeredOwner } from "../names";
import { ADDR_KEY } from "../records";
import { buildOwnershipPeriods, type NameOwnership, UNKNOWN_OWNER } from "./periods";
import { type NameTransfer, readTransfers } from "./transfers";

/** Providers limit how many topics a query may have. */
const NAMES_PER_QUERY = 200;
/** If the events do not lead to the current owner, the node may be lagging, so the result expires soon. */
const INFERRED_TTL_MS = 30_000;

/** The cache key: a name's cheaply read state. While it is unchanged, no new party has used the name. */
type NameSnapshot = Omit<NameOwnership, "periods"> & {
  name: string;
  /** The name whose owner controls this one: itself, or an ancestor if it resolves only by wildcard. */
  controller: string;
  registration: NameRegistration;
  keys: RecordChange[];
};

/** A chain client, and reads that are pinned to one block. */
type PinnedRecordReader = {
  chain: ChainClient;
  changes(name: string, key: string): Promise<RecordChange[]>;
  memoize?<T>(key: string, read: () => Promise<T>): Promise<T>;
};

const caches = new WeakMap<ChainClient["client"], LRUCache<string, NameOwnership>>();

/**
 * Reads each name's past and present owners. A name whose records cannot be read is passed to `onError` and
 * left out. If a log query that the names share fails, the whole call rejects.
 */
export async function readOwnerships(
  reader: PinnedRecordReader,
  names: string[],
  onError: (error: unknown) => void,
): Promise<Map<string, NameOwnership>> {
  const { chain } = reader;
  const cache = caches.get(chain.client) ?? new LRUCache<string, NameOwnership>({ max: 10_000 });
  caches.set(chain.client, cache);
  const found = new Map<string, NameOwnership>();
  const uncached: NameSnapshot[] = [];
  const snapshots = [...new Set(names)].map((name) => {
    const read = () => readSnapshot(reader, name);
    return (reader.memoize?.(`ownership ${name}`, read) ?? read()).catch(onError);
  });
  for (const snapshot of await Promise.all(snapshots)) {
    const cached = snapshot && cache.get(JSON.stringify(snapshot));
    if (cached) found.set(snapshot.name, cached);
    else if (snapshot) uncached.push(snapshot);
  }
  while (uncached.length > 0) {
    const group = uncached.splice(0, NAMES_PER_QUERY);
    const registrations = new Map(group.map(({ controller, registration }) => [controller, registration]));
    const range = { from: chain.config.fromBlock, to: await readHeadNumber(chain) };
    const transfers = await readTransfers(chain, registrations, range);
    for (const snapshot of group) {
      const own = transfers.filter(({ name }) => name === snapshot.controller);
      const { ownership, inferred } = buildOwnership(snapshot, own);
      cache.set(JSON.stringify(snapshot), ownership, inferred ? { ttl: INFERRED_TTL_MS } : {});
      found.set(snapshot.name, ownership);
    }
  }
  return found;
}

/** Like `readOwnerships`, for the two names of one conversation. It rejects if either cannot be read. */
export async function readOwnershipPair(
  reader: PinnedRecordReader,
  own: string,
  contact: string,
): Promise<[own: NameOwnership, contact: NameOwnership]> {
  let failure: unknown;
  const found = await readOwnerships(reader, [own, contact], (error) => {
    failure = error;
  });
  const [ownOwnership, contactOwnership] = [found.get(own), found.get(contact)];
  if (!ownOwnership || !contactOwnership) throw failure;
  return [ownOwnership, contactOwnership];
}

async function readSnapshot(reader: PinnedRecordReader, name: string): Promise<NameSnapshot> {
  let [registration, addresses, publicKeys, roots] = await Promise.all([
    readRegistration(reader.chain, name),
    reader.changes(name, ADDR_KEY),
    reader.changes(name, RECORD_KEY.publicKey),
    reader.changes(name, RECORD_KEY.biomeRoot),
  ]);
  const [first] = [...publicKeys, ...roots].sort(comparePositions);
  let controller = name;
  const isUnregistered = () => registration.kind === "plain" && !registration.owner;
  while (first && isUnregistered() && splitName(controller).parent.includes(".")) {
    controller = splitName(controller).parent;
    registration = await readRegistration(reader.chain, controller);
  }
  return {
    name,
    controller,
    registration,
    keys: publicKeys.length === 0 && roots.length > 0 ? roots : addresses,
    published: first && endOfBlock(first.block),
    address: addresses.at(-1)?.value,
    publicKeys: publicKeys.flatMap(({ value }) => parsePublicKeyRecord(value) ?? []),
    partial: registration.kind === "v2" || reader.chain.retention.missing !== undefined,
  };
}

function buildOwnership(
  { registration, keys, name: _name, controller: _controller, ...rest }: NameSnapshot,
  transfers: NameTransfer[],
): { ownership: NameOwnership; inferred: boolean } {
  const currentOwner = (registeredOwner(registration) ?? zeroAddress).toLowerCase();
  const changes = transfers.map(({ block, index, to }) => ({ block, index, owner: to.toLowerCase() }));
  const firstOwner = transfers[0] ? (transfers[0].from?.toLowerCase() ?? UNKNOWN_OWNER) : currentOwner;
  const inferred = (changes.at(-1)?.owner ?? currentOwner) !== currentOwner;
  if (inferred) {
    // No event dates the current owner. The last keys may be either owner's, so neither is credited.
    const block = Math.max(...[...changes, ...keys].map((change) => change.block));
    changes.push({ block: block + 1, index: -1, owner: currentOwner });
  }
  return { ownership: { ...rest, periods: buildOwnershipPeriods(firstOwner, changes, keys) }, inferred };
}
