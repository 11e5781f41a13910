import pLimit from "p-limit";
import { type Block, FINAL_DEPTH, isOnChain, type Network, readBlock } from "@/lib/network/network";
import { RecordHistory } from "@/lib/network/record-history";
import { Lookups } from "./lookups";
import { pinnedBlobs } from "./pinned-blobs";
import { remember } from "./remember";
import { type EntryCache, noCache } from "./sync/cache";

/** `forkedAfter` is set when blocks that the last look saw are gone. Those up to it are not. */
export type Look = { lookups: Lookups; tip: Block; forkedAfter?: number };

/** Gives fresh looks at a network. They share what has not changed: past events, and blobs. */
export class ChainReader {
  readonly #network: Network;
  readonly #blob: Lookups["blob"];
  readonly #turn = pLimit(1);
  #history: RecordHistory;
  #tip: Block | undefined;
  #next: Promise<Look> | undefined;

  constructor(network: Network, cache: EntryCache = noCache) {
    this.#network = network;
    this.#blob = pinnedBlobs(network.blobs, cache);
    this.#history = new RecordHistory(network);
  }

  /** Callers share a look only if it had not begun when they asked. */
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
    if (!tip) throw new Error("The network did not give its newest block.");
    const follows = !last || [tip.hash, tip.parent].includes(last.hash) || (await isOnChain(ledger, last));
    const forkedAfter = follows ? undefined : Math.min(last.number - FINAL_DEPTH, tip.number);
    if (forkedAfter !== undefined) {
      this.#history = this.#history.upTo(Math.max(forkedAfter, ledger.facts.fromBlock - 1));
    }
    this.#tip = tip;
    const lookups = new Lookups({ ledger, history: this.#history, blob: this.#blob }, tip.number);
    return { lookups, tip, forkedAfter };
  }
}

const readers = new WeakMap<Network["client"], ChainReader>();

/** The network as it is at this moment. */
export const lookUp = async (network: Network): Promise<Lookups> =>
  (await remember(readers, network.client, () => new ChainReader(network)).look()).lookups;
