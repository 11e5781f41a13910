import pLimit from "p-limit";
import { type Block, FINAL_DEPTH, isOnChain, type Network, readBlock } from "@/lib/network/network";
import { RecordHistory } from "@/lib/network/record-history";
import { Lookups } from "./lookups";
import { pinnedBlobs } from "./pinned-blobs";
import { remember } from "./remember";
import { type EntryCache, noCache } from "./sync/cache";

export type Look = {
  lookups: Lookups;
  tip: Block;
  /** Set if there was a reorg since the previous snapshot. Blocks up to this number are unaffected. */
  forkedAfter?: number;
  /** `LogRetention.recoveries` at the time. Snapshots from before a recovery may have incomplete history. */
  recoveries: number;
};

/** Takes snapshots of the chain and detects reorgs. Snapshots share a cache of past events and blobs. */
export class ChainReader {
  readonly #network: Network;
  readonly #blob: Lookups["blob"];
  readonly #turn = pLimit(1);
  #history: RecordHistory;
  #tip: Block | undefined;
  /** Earlier tips, oldest first and `FINAL_DEPTH` apart, used to measure the depth of a reorg. */
  #checkpoints: Block[] = [];
  #recoveries: number;
  #next: Promise<Look> | undefined;

  constructor(network: Network, cache: EntryCache = noCache) {
    this.#network = network;
    this.#blob = pinnedBlobs(network.blobs, cache);
    this.#history = new RecordHistory(network);
    this.#recoveries = network.retention.recoveries;
  }

  /** Concurrent callers share a snapshot only if it starts after their call, so none gets a stale one. */
  look(): Promise<Look> {
    this.#next ??= this.#turn(() => {
      this.#next = undefined;
      return this.#look();
    });
    return this.#next;
  }

  async #look(): Promise<Look> {
    const [ledger, last] = [this.#network, this.#tip];
    const tip = await readBlock(ledger);
    if (!tip) throw new Error("The RPC provider did not return the latest block.");
    const follows = !last || [tip.hash, tip.parent].includes(last.hash) || (await isOnChain(ledger, last));
    const forkedAfter = follows ? undefined : await this.#lastCommonBlock();
    if (ledger.retention.missing) await ledger.retention.check(ledger, tip.number);
    const { recoveries } = ledger.retention;
    if (recoveries !== this.#recoveries || forkedAfter === -1) this.#history = new RecordHistory(ledger);
    if (forkedAfter !== undefined) {
      this.#history = this.#history.upTo(Math.max(forkedAfter, ledger.facts.fromBlock - 1));
    }
    [this.#tip, this.#recoveries] = [tip, recoveries];
    const kept = this.#checkpoints.filter(({ number }) => number <= (forkedAfter ?? tip.number));
    const due = tip.number >= (kept.at(-1)?.number ?? -Infinity) + FINAL_DEPTH;
    this.#checkpoints = due ? [...kept.slice(-1), tip] : kept;
    const lookups = new Lookups({ ledger, history: this.#history, blob: this.#blob }, tip.number);
    return { lookups, tip, forkedAfter, recoveries };
  }

  /** The number of a block that survived the reorg, or -1 if no checkpoint did. */
  async #lastCommonBlock(): Promise<number> {
    for (const block of this.#checkpoints.toReversed())
      if (await isOnChain(this.#network, block)) return block.number;
    return -1;
  }
}

const readers = new WeakMap<Network["client"], ChainReader>();

export const lookUp = async (network: Network): Promise<Lookups> =>
  (await remember(readers, network.client, () => new ChainReader(network)).look()).lookups;
