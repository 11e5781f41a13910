import pLimit from "p-limit";
import { RecordHistory } from "@/lib/network/ens/history/record-history";
import {
  type BlockRef,
  FINALITY_DEPTH,
  isCanonicalBlock,
  type Network,
  readBlock,
} from "@/lib/network/network";
import { noCache, type SyncCache } from "../cache/cache";
import { getOrCreate } from "../store/get-or-create";
import { createDocumentLoader } from "./document-loader";
import { PinnedReader } from "./pinned-reader";
import { createSignerCache, type SignerCache } from "./signer-cache";

export type ChainSnapshot = {
  reader: PinnedReader;
  tip: BlockRef;
  /** For each reorg that the reader has seen, oldest first: the number of a block that it did not affect. */
  forks: readonly number[];
  /** `LogRetention.recoveries` at the time. Snapshots from before a recovery may have incomplete history. */
  recoveries: number;
};

/** Snapshots of one block share their reads for this long. Later ones ask again, in case a node was lagging. */
const REUSE_MS = 1000;

/** Takes snapshots of the chain and detects reorgs. Snapshots share a cache of past events and blobs. */
export class ChainReader {
  readonly #network: Network;
  readonly #blob: PinnedReader["blob"];
  readonly #mutex = pLimit(1);
  #history: RecordHistory;
  readonly #signers: SignerCache;
  #last: { snapshot: ChainSnapshot; at: number } | undefined;
  /** Earlier tips, oldest first and `FINALITY_DEPTH` apart, used to measure the depth of a reorg. */
  #checkpoints: BlockRef[] = [];
  #recoveries: number;
  #queuedSnapshot: Promise<ChainSnapshot> | undefined;

  constructor(network: Network, cache: SyncCache = noCache) {
    this.#network = network;
    this.#blob = createDocumentLoader(network.blobs, cache);
    this.#signers = createSignerCache(cache);
    this.#history = new RecordHistory(network);
    this.#recoveries = network.retention.recoveries;
  }

  /** Concurrent callers share a snapshot only if it starts after their call, so none gets a stale one. */
  snapshot(): Promise<ChainSnapshot> {
    this.#queuedSnapshot ??= this.#mutex(() => {
      this.#queuedSnapshot = undefined;
      return this.#snapshot();
    });
    return this.#queuedSnapshot;
  }

  async #snapshot(): Promise<ChainSnapshot> {
    const chain = this.#network;
    const { snapshot: previous, at = 0 } = this.#last ?? {};
    const last = previous?.tip;
    const tip = await readBlock(chain);
    if (!tip) throw new Error("The RPC provider did not return the latest block.");
    const extendsLast =
      !last || [tip.hash, tip.parent].includes(last.hash) || (await isCanonicalBlock(chain, last));
    const forkedAfter = extendsLast ? undefined : await this.#lastCommonBlock();
    if (chain.retention.missing) await chain.retention.check(chain, tip.number);
    const { recoveries } = chain.retention;
    if (recoveries !== this.#recoveries || forkedAfter === -1) this.#history = new RecordHistory(chain);
    if (forkedAfter !== undefined) {
      this.#history = this.#history.upTo(Math.max(forkedAfter, chain.config.fromBlock - 1));
    }
    this.#recoveries = recoveries;
    const isUnchanged = tip.hash === last?.hash && recoveries === previous?.recoveries;
    if (isUnchanged && previous.reader.isReusable && performance.now() - at < REUSE_MS) return previous;
    const kept = this.#checkpoints.filter(({ number }) => number <= (forkedAfter ?? tip.number));
    const due = tip.number >= (kept.at(-1)?.number ?? -Infinity) + FINALITY_DEPTH;
    this.#checkpoints = due ? [...kept.slice(-1), tip] : kept;
    const sources = { chain, history: this.#history, blob: this.#blob, signers: this.#signers };
    const forks = (previous?.forks ?? []).concat(forkedAfter ?? []);
    const snapshot = { reader: new PinnedReader(sources, tip.number), tip, forks, recoveries };
    this.#last = { snapshot, at: performance.now() };
    return snapshot;
  }

  /** The number of a block that survived the reorg, or -1 if no checkpoint did. */
  async #lastCommonBlock(): Promise<number> {
    for (const block of this.#checkpoints.toReversed())
      if (await isCanonicalBlock(this.#network, block)) return block.number;
    return -1;
  }
}

const ownReaders = new WeakMap<Network["client"], ChainReader>();
const sharedReaders = new WeakMap<Network["client"], ChainReader>();

/** Lets `getPinnedReader` use a connection's first inbox's reader, so that nothing is read or verified twice. */
export function shareChainReader({ client }: Network, reader: ChainReader): void {
  getOrCreate(sharedReaders, client, () => reader);
}

export async function getPinnedReader(network: Network): Promise<PinnedReader> {
  const { client } = network;
  const reader = sharedReaders.get(client) ?? getOrCreate(ownReaders, client, () => new ChainReader(network));
  return (await reader.snapshot()).reader;
}
