import { isRefusedByProvider } from "@/lib/network/errors";
import { pointerFilters, pointersIn } from "@/lib/network/inbox";
import { scanLogs } from "@/lib/network/logs";
import { FINAL_DEPTH, isOnChain, type Network, readBlock } from "@/lib/network/network";
import { type BlockRange, blocksIn, merged, sizeOf } from "@/lib/network/ranges";
import type { Look } from "../chain-reader";
import { remember } from "../remember";
import type { Anchor, EntryCache } from "./cache";
import { Checker, type CheckerOptions } from "./checker";
import type { Entry } from "./entry";
import { waitAtMost } from "./patience";
import type { Source } from "./source";
import { Tracker } from "./tracker";

/** A long sync is split into passes of about this length, so that new messages do not wait for old ones. */
const PASS_MS = 2000;

export type ScannerOptions = CheckerOptions & { cache: EntryCache };

/** How much of the chain has been searched, and how many of the pointers found have had a first check. */
export type SyncProgress = { blocks: number; searched: number; found: number; checked: number };

const NONE: readonly Entry[] = [];

/** Scans any number of inboxes with one pair of log queries, and verifies what it finds. It holds no keys. */
export class Scanner {
  readonly #network: Network;
  readonly #options: ScannerOptions;
  readonly #checker: Checker;
  readonly #trackers = new Map<string, Tracker>();

  constructor(network: Network, options: ScannerOptions) {
    this.#network = network;
    this.#options = options;
    this.#checker = new Checker(network.blobs, options);
  }

  entries({ id }: Source): readonly Entry[] {
    return this.#trackers.get(id)?.entries ?? NONE;
  }

  progress(sources: Source[], head: number): SyncProgress {
    const chain = this.#chain(head);
    const trackers = sources.flatMap(({ id }) => this.#trackers.get(id) ?? []);
    const entries = trackers.flatMap((tracker) => tracker.entries);
    const unchecked = entries.filter(({ verdict }) => verdict.state === "pending" && verdict.attempts === 0);
    return {
      blocks: sizeOf(chain),
      searched: sizeOf(chain) - blocksIn(merged(trackers.flatMap((tracker) => tracker.unread(chain)))),
      found: entries.length,
      checked: entries.length - unchecked.length,
    };
  }

  /** Loads cached data for the sources that are new to this scanner. It makes no network request. */
  async load(sources: Source[]): Promise<Tracker[]> {
    const fresh = sources.filter(({ id }) => !this.#trackers.has(id));
    const trackerOf = (source: Source) =>
      remember(this.#trackers, source.id, () => new Tracker(source, this.#options.cache));
    await Promise.all(fresh.map((source) => trackerOf(source).load()));
    if (fresh.length > 0) this.#options.onChange();
    return sources.map(trackerOf);
  }

  doubt(block: number): void {
    for (const tracker of this.#trackers.values()) tracker.doubt(block);
  }

  /** Drops all in-memory state. The next pass reloads from the cache. */
  reset(): void {
    this.#trackers.clear();
  }

  /** Makes every pending entry due at once. */
  retryNow(): void {
    for (const tracker of this.#trackers.values()) {
      for (const { pointer, verdict } of tracker.entries) {
        if (verdict.state === "pending") tracker.settle(pointer, { ...verdict, retryAt: 0 });
      }
    }
  }

  /** Scans for about `PASS_MS`, and returns whether `sources` are now synced up to the snapshot's block. */
  async pass(sources: Source[], look: Look, dueBy: number): Promise<boolean> {
    const trackers = await this.load(sources);
    const endsAt = Date.now() + PASS_MS;
    const chain = this.#chain(look.tip.number);
    const queueChecks = () => this.#checker.queue(trackers, look.lookups, dueBy);
    try {
      for (const tracker of trackers) tracker.dropAfter(chain.to);
      queueChecks();
      await this.#read(trackers, look, { onFound: queueChecks, enough: () => Date.now() > endsAt });
      await this.#checkAnchors(trackers);
      const searched = trackers.every((tracker) => tracker.unread(chain).length === 0);
      if (searched) await waitAtMost(endsAt - Date.now(), this.#checker.idle());
      return searched && !this.#checker.busy;
    } finally {
      // Cache nothing while old logs are missing: even a new message's verdict depends on past records.
      const { missing, recoveries } = this.#network.retention;
      if (!missing && recoveries === look.recoveries)
        await Promise.all(trackers.map((tracker) => tracker.save()));
    }
  }

  async #checkAnchors(trackers: Tracker[]): Promise<void> {
    const network = this.#network;
    // A provider that prunes logs may lack the anchor block too, and could not refill a discarded cache.
    if (network.retention.missing) return;
    const answers = new Map<string, Promise<boolean>>();
    await Promise.all(
      trackers.map(async (tracker) => {
        const anchor = tracker.doubtedAnchor;
        if (anchor)
          tracker.settleAnchor(await remember(answers, anchor.hash, () => isOnChain(network, anchor)));
      }),
    );
  }

  async #read(
    trackers: Tracker[],
    { tip }: Look,
    { onFound, enough }: { onFound(): void; enough(): boolean },
  ): Promise<void> {
    const network = this.#network;
    const wanted = trackers.flatMap((tracker) => tracker.wanted(this.#chain(tip.number)));
    const filters = pointerFilters(network, {
      nodes: trackers.map(({ source }) => source.node),
      appenders: trackers.flatMap(({ source }) => source.appenders),
    });
    const lastFinal = tip.number - FINAL_DEPTH;
    let anchor: Anchor | undefined;
    let anchoring: Promise<void> | undefined;
    async function readAnchor(): Promise<void> {
      const block = await readBlock(network, lastFinal).catch((error: unknown) => {
        if (!isRefusedByProvider(error)) throw error;
      });
      // The tip is an equally safe anchor, but any reorg then forces a full rescan.
      anchor = block ? { number: lastFinal, hash: block.hash } : { number: tip.number, hash: tip.hash };
    }
    async function holds({ from, to }: BlockRange): Promise<boolean> {
      if (from <= lastFinal) anchoring ??= readAnchor();
      // Pointers from another fork would be verified against the wrong records. The next pass rescans them.
      const [onChain] = await Promise.all([to <= lastFinal || isOnChain(network, tip), anchoring]);
      return onChain;
    }
    let taken = 0;
    await scanLogs(network, filters, wanted, {
      head: tip.number,
      holds,
      // Scan at least one window, so that a pass makes progress however slow the provider is.
      enough: () => taken > 0 && enough(),
      onWindow: (logs, window, complete) => {
        const pointers = pointersIn(network, logs);
        for (const tracker of trackers) tracker.take(pointers, window, { complete, anchor });
        taken++;
        if (pointers.length > 0) onFound();
        this.#options.onChange();
      },
    });
  }

  #chain(head: number): BlockRange {
    return { from: this.#network.facts.fromBlock, to: head };
  }
}
