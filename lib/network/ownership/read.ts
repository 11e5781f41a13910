import { LRUCache } from "lru-cache";
import { zeroAddress } from "viem";
import { splitName } from "@/lib/protocol/names";
import { parsePublicKeyRecord, RECORD } from "@/lib/protocol/records";
import { readTitle, type Title } from "../ens-names";
import { ADDR } from "../ens-records";
import { comparePositions } from "../logs";
import { type Ledger, readHead } from "../network";
import { endOfBlock, type RecordChange } from "../record-history";
import { type OwnerChange, type Ownership, tenuresOf, UNKNOWN_OWNER } from "./tenures";
import { readTransfers, type Transfer } from "./transfers";

/** Providers limit how many topics a query may have. */
const NAMES_PER_QUERY = 200;
/** If the events do not lead to the current owner, the node may be lagging, so the result expires soon. */
const RECHECK_MS = 30_000;

/** The cache key: a name's cheaply read state. While it is unchanged, no new party has used the name. */
type Snapshot = Omit<Ownership, "tenures"> & {
  name: string;
  /** The name whose owner controls this one: itself, or an ancestor if it resolves only by wildcard. */
  controller: string;
  title: Title;
  keys: RecordChange[];
};

/** A chain client, and `RecordHistory.changes` pinned to one block. */
type Lookups = { ledger: Ledger; changes(name: string, key: string): Promise<RecordChange[]> };

const caches = new WeakMap<Ledger["client"], LRUCache<string, Ownership>>();

/** Reads each name's past and present owners. A name that fails is passed to `onError` and left out. */
export async function readOwnerships(
  lookups: Lookups,
  names: string[],
  onError: (error: unknown) => void,
): Promise<Map<string, Ownership>> {
  const { ledger } = lookups;
  const cache = caches.get(ledger.client) ?? new LRUCache<string, Ownership>({ max: 10_000 });
  caches.set(ledger.client, cache);
  const found = new Map<string, Ownership>();
  const unread: Snapshot[] = [];
  const snapshots = [...new Set(names)].map((name) => readSnapshot(lookups, name).catch(onError));
  for (const snapshot of await Promise.all(snapshots)) {
    const known = snapshot && cache.get(JSON.stringify(snapshot));
    if (known) found.set(snapshot.name, known);
    else if (snapshot) unread.push(snapshot);
  }
  while (unread.length > 0) {
    const group = unread.splice(0, NAMES_PER_QUERY);
    const titles = new Map(group.map(({ controller, title }) => [controller, title]));
    const range = { from: ledger.facts.fromBlock, to: await readHead(ledger) };
    const transfers = await readTransfers(ledger, titles, range);
    for (const snapshot of group) {
      const own = transfers.filter(({ name }) => name === snapshot.controller);
      const { ownership, inferred } = ownershipOf(snapshot, own);
      cache.set(JSON.stringify(snapshot), ownership, inferred ? { ttl: RECHECK_MS } : {});
      found.set(snapshot.name, ownership);
    }
  }
  return found;
}

/** Like `readOwnerships`, for the two names of one conversation. It rejects if either cannot be read. */
export async function readBothOwnerships(
  lookups: Lookups,
  own: string,
  peer: string,
): Promise<[own: Ownership, peer: Ownership]> {
  let failure: unknown;
  const found = await readOwnerships(lookups, [own, peer], (error) => {
    failure = error;
  });
  const [ours, theirs] = [found.get(own), found.get(peer)];
  if (!ours || !theirs) throw failure;
  return [ours, theirs];
}

async function readSnapshot(lookups: Lookups, name: string): Promise<Snapshot> {
  let [title, addresses, publicKeys, roots] = await Promise.all([
    readTitle(lookups.ledger, name),
    lookups.changes(name, ADDR),
    lookups.changes(name, RECORD.publicKey),
    lookups.changes(name, RECORD.biomeRoot),
  ]);
  const [first] = [...publicKeys, ...roots].sort(comparePositions);
  let controller = name;
  while (first && title.kind === "plain" && !title.owner && splitName(controller).parent.includes(".")) {
    controller = splitName(controller).parent;
    title = await readTitle(lookups.ledger, controller);
  }
  return {
    name,
    controller,
    title,
    keys: publicKeys.length === 0 && roots.length > 0 ? roots : addresses,
    published: first && endOfBlock(first.block),
    address: addresses.at(-1)?.value,
    publicKeys: publicKeys.flatMap(({ value }) => parsePublicKeyRecord(value) ?? []),
    partial: title.kind === "v2" || lookups.ledger.retention.missing !== undefined,
  };
}

function ownershipOf(
  { title, keys, name: _name, controller: _controller, ...facts }: Snapshot,
  transfers: Transfer[],
): { ownership: Ownership; inferred: boolean } {
  const today = ((title.kind === "v2" ? title.resolver : title.owner) ?? zeroAddress).toLowerCase();
  const changes = transfers.map(
    ({ block, index, to }): OwnerChange => ({ block, index, owner: to.toLowerCase() }),
  );
  const firstOwner = transfers[0] ? (transfers[0].from?.toLowerCase() ?? UNKNOWN_OWNER) : today;
  const inferred = (changes.at(-1)?.owner ?? today) !== today;
  if (inferred) {
    // No event dates the current owner. The last keys may be either owner's, so neither is credited.
    const block = Math.max(...[...changes, ...keys].map((change) => change.block));
    changes.push({ block: block + 1, index: -1, owner: today });
  }
  return { ownership: { ...facts, tenures: tenuresOf(firstOwner, changes, keys) }, inferred };
}
