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

export type ChainSnapshot = {
  reader: PinnedReader;
  tip: BlockRef;
  /** Set if there was a reorg since the previous snapshot. Blocks up to this number are unaffected. */
  forkedAfter?: number;
  /** `LogRetention.recoveries` at the time. Snapshots from before a recovery may have incomplete history. */
  recoveries: number;
};

/** Takes snapshots of the chain and detects reorgs. Snapshots share a cache of past events and blobs. */
export class ChainReader {
  readonly #network: Network;
  readonly #blob: PinnedReader["blob"];
  readonly #mutex = pLimit(1);
  #history: RecordHistory;
  #tip: BlockRef | undefined;
  /** Earlier tips, oldest first and `FINALITY_DEPTH` apart, used to measure the depth of a reorg. */
  #checkpoints: BlockRef[] = [];
  #recoveries: number;
  #queuedSnapshot: Promise<ChainSnapshot> | undefined;

  constructor(network: Network, cache: SyncCache = noCache) {
    this.#network = network;
    this.#blob = createDocumentLoader(network.blobs, cache);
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
    const [chain, last] = [this.#network, this.#tip];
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
    [this.#tip, this.#recoveries] = [tip, recoveries];
    const kept = this.#checkpoints.filter(({ number }) => number <= (forkedAfter ?? tip.number));
    const due = tip.number >= (kept.at(-1)?.number ?? -Infinity) + FINALITY_DEPTH;
    this.#checkpoints = due ? [...kept.slice(-1), tip] : kept;
    const reader = new PinnedReader({ chain, history: this.#history, blob: this.#blob }, tip.number);
    return { reader, tip, forkedAfter, recoveries };
  }

  /** The number of a block that survived the reorg, or -1 if no checkpoint did. */
  async #lastCommonBlock(): Promise<number> {
    for (const block of this.#checkpoints.toReversed())
      if (await isCanonicalBlock(this.#network, block)) return block.number;
    return -1;
  }
}

const chainReaders = new WeakMap<Network["client"], ChainReader>();

export const getPinnedReader = async (network: Network): Promise<PinnedReader> =>
  (await getOrCreate(chainReaders, network.client, () => new ChainReader(network)).snapshot()).reader;
