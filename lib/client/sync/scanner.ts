import pLimit from "p-limit";
import { readPointers } from "@/lib/network/inbox";
import { comparePositions } from "@/lib/network/logs";
import type { Network } from "@/lib/network/network";
import type { Lookups } from "../lookups";
import { remember } from "../remember";
import type { EntryCache } from "./cache";
import { check } from "./check";
import type { Entry } from "./entry";
import type { Source } from "./source";
import { Tracker } from "./tracker";

const CHECKS_AT_ONCE = 256;

export type ScannerOptions = {
  cache: EntryCache;
  /** How long a pass waits with no check ending, before it leaves the slow ones to a later pass. */
  patienceMs: number;
  now?: () => number;
  /** Called when entries may have changed, several times in a long pass. */
  onChange?: () => void;
};

type Due = { tracker: Tracker; entry: Entry };

/** Follows any number of inboxes with one pair of log queries, and checks what arrives. It holds no key. */
export class Scanner {
  readonly #network: Network;
  readonly #options: Required<ScannerOptions>;
  readonly #trackers = new Map<string, Tracker>();
  readonly #turn = pLimit(1);

  constructor(network: Network, { cache, patienceMs, now = Date.now, onChange = () => {} }: ScannerOptions) {
    this.#network = network;
    this.#options = { cache, patienceMs, now, onChange };
  }

  entries({ id }: Source): readonly Entry[] {
    return this.#trackers.get(id)?.entries ?? NONE;
  }

  /** Reads what the cache has for sources that are new to this scanner. It needs no network. */
  load(sources: Source[]): Promise<Tracker[]> {
    return this.#turn(async () => {
      const start = this.#network.facts.fromBlock - 1;
      const fresh = sources.filter(({ id }) => !this.#trackers.has(id));
      const trackers = sources.map((source) =>
        remember(this.#trackers, source.id, () => new Tracker(source, start, this.#options.cache)),
      );
      await Promise.all(
        trackers.filter(({ source }) => fresh.includes(source)).map((tracker) => tracker.load()),
      );
      if (fresh.length > 0) this.#options.onChange();
      return trackers;
    });
  }

  /** Brings `sources` up to the block of `lookups`. */
  async scan(sources: Source[], lookups: Lookups): Promise<void> {
    const trackers = await this.load(sources);
    await this.#turn(async () => {
      await this.#collect(trackers, lookups.head);
      const due = this.#due(trackers);
      do {
        await this.#checkAll(due.splice(0, CHECKS_AT_ONCE), lookups);
        this.#options.onChange();
        await Promise.all(trackers.map((tracker) => tracker.save()));
      } while (due.length > 0);
    });
  }

  async #collect(trackers: Tracker[], head: number): Promise<void> {
    const behind = trackers.filter(({ cursor }) => cursor < head);
    if (behind.length === 0) return;
    const filter = {
      nodes: behind.map(({ source }) => source.node),
      appenders: behind.flatMap(({ source }) => source.appenders),
    };
    const from = Math.min(...behind.map(({ cursor }) => cursor)) + 1;
    const pointers = await readPointers(this.#network, filter, { from, to: head });
    for (const tracker of behind) tracker.advance(pointers, head);
  }

  /** Newest first, since that is what a person looks at. */
  #due(trackers: Tracker[]): Due[] {
    const now = this.#options.now();
    return trackers
      .flatMap((tracker) => tracker.due(now).map((entry) => ({ tracker, entry })))
      .sort((a, b) => comparePositions(b.entry.pointer, a.entry.pointer));
  }

  /** Ends when every check has, or when none has for a while. The slow ones go on in the background. */
  async #checkAll(batch: Due[], lookups: Lookups): Promise<void> {
    const { patienceMs, now } = this.#options;
    const open = new Set(batch);
    let timer: ReturnType<typeof setTimeout> | undefined;
    await new Promise<void>((resolve) => {
      const keepWaiting = () => {
        clearTimeout(timer);
        if (open.size === 0) resolve();
        else timer = setTimeout(resolve, patienceMs);
      };
      for (const due of batch) {
        const { tracker, entry } = due;
        tracker.checking.add(entry.pointer);
        void check(this.#network.blobs, lookups, tracker.source, entry, now).then((verdict) => {
          tracker.settle(entry.pointer, verdict);
          tracker.checking.delete(entry.pointer);
          open.delete(due);
          keepWaiting();
        });
      }
      keepWaiting();
    });
    for (const { tracker, entry } of open) {
      tracker.settle(entry.pointer, {
        state: "pending",
        detail: "The network is slow to give it.",
        attempts: 1,
        retryAt: 0,
      });
    }
  }
}

const NONE: readonly Entry[] = [];
