import { type Network, readHead } from "@/lib/network/network";
import { RecordHistory } from "@/lib/network/record-history";
import { Lookups } from "./lookups";
import { pinnedBlobs } from "./pinned-blobs";
import { remember } from "./remember";
import { type EntryCache, noCache } from "./sync/cache";

/** Gives fresh looks at a network. They share what cannot change: past events, and blobs. */
export function chainReader(network: Network, cache: EntryCache = noCache): () => Promise<Lookups> {
  const sources = {
    ledger: network,
    history: new RecordHistory(network),
    blob: pinnedBlobs(network.blobs, cache),
  };
  return async () => new Lookups(sources, await readHead(network));
}

const readers = new WeakMap<Network["client"], () => Promise<Lookups>>();

/** The network as it is at this moment. */
export const lookUp = (network: Network): Promise<Lookups> =>
  remember(readers, network.client, () => chainReader(network))();
