import { isRefusedByProvider } from "@/lib/network/errors";
import { parsePointers, pointerFilters } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH, isCanonicalBlock, type Network, readBlock } from "@/lib/network/network";
import {
  type BlockRange,
  countBlocks,
  mergeBlockRanges,
  rangeSize,
} from "@/lib/network/provider/block-ranges";
import { scanLogs } from "@/lib/network/rpc/logs";
import { raceTimeout } from "@/lib/network/timeout";
import type { AnchorBlock, SyncCache } from "../cache/cache";
import type { CacheEntry } from "../cache/entry";
import type { ChainSnapshot } from "../chain/chain-reader";
import { getOrCreate } from "../store/get-or-create";
import { EntryChecker, type EntryCheckerOptions } from "./checker";
import type { InboxSource } from "./source";
import { SourceTracker } from "./tracker";

/** A long sync is split into passes of about this length, so that new messages do not wait for old ones. */
const PASS_MS = 2000;

export type ScannerOptions = EntryCheckerOptions & { cache: SyncCache };

/** How much of the chain has been searched, and how many of the pointers found have had a first check. */
export type SyncProgress = { blocks: number; searched: number; found: number; checked: number };

const NONE: readonly CacheEntry[] = [];

/** Scans any number of inboxes with one pair of log queries, and verifies what it finds. It holds no keys. */
export class InboxScanner {
  readonly #network: Network;
  readonly #options: ScannerOptions;
  readonly #checker: EntryChecker;
  readonly #trackers = new Map<string, SourceTracker>();

  constructor(network: Network, options: ScannerOptions) {
    this.#network = network;
    this.#options = options;
    this.#checker = new EntryChecker(network.blobs, options);
  }

  entries({ id }: InboxSource): readonly CacheEntry[] {
    return this.#trackers.get(id)?.entries ?? NONE;
  }

  progress(sources: InboxSource[], head: number): SyncProgress {
    const blockRange = this.#blockRange(head);
    const trackers = sources.flatMap(({ id }) => this.#trackers.get(id) ?? []);
    const entries = trackers.flatMap((tracker) => tracker.entries);
    const unchecked = entries.filter(({ verdict }) => verdict.state === "pending" && verdict.attempts === 0);
    const unscanned = mergeBlockRanges(trackers.flatMap((tracker) => tracker.unscanned(blockRange)));
    const [blocks, found] = [rangeSize(blockRange), entries.length];
    return { blocks, searched: blocks - countBlocks(unscanned), found, checked: found - unchecked.length };
  }

  /** Loads cached data for the sources that are new to this scanner. It makes no network request. */
  async load(sources: InboxSource[]): Promise<SourceTracker[]> {
    const fresh = sources.filter(({ id }) => !this.#trackers.has(id));
    const trackerOf = (source: InboxSource) =>
      getOrCreate(this.#trackers, source.id, () => new SourceTracker(source, this.#options.cache));
    await Promise.all(fresh.map((source) => trackerOf(source).load()));
    if (fresh.length > 0) this.#options.onChange();
    return sources.map(trackerOf);
  }

  rescanAfter(block: number): void {
    for (const tracker of this.#trackers.values()) tracker.rescanAfter(block);
  }

  /** Drops all in-memory state. The next pass reloads from the cache. */
  reset(): void {
    this.#trackers.clear();
  }

  /** Makes every pending entry due at once. */
  retryNow(): void {
    for (const tracker of this.#trackers.values()) {
      for (const { pointer, verdict } of tracker.entries) {
        if (verdict.state === "pending") tracker.setVerdict(pointer, { ...verdict, retryAt: 0 });
      }
    }
  }

  /** Scans for about `PASS_MS`, and returns whether `sources` are now synced up to the snapshot's block. */
  async pass(sources: InboxSource[], snapshot: ChainSnapshot, dueBy: number): Promise<boolean> {
    const trackers = await this.load(sources);
    const endsAt = Date.now() + PASS_MS;
    const blockRange = this.#blockRange(snapshot.tip.number);
    const queueChecks = () => this.#checker.queue(trackers, snapshot.reader, dueBy);
    try {
      for (const tracker of trackers) tracker.dropAfter(blockRange.to);
      queueChecks();
      await this.#scan(trackers, snapshot, { onFound: queueChecks, shouldStop: () => Date.now() > endsAt });
      await this.#checkAnchors(trackers);
      const searched = trackers.every((tracker) => tracker.unscanned(blockRange).length === 0);
      if (searched) await raceTimeout(endsAt - Date.now(), this.#checker.idle());
      return searched && !this.#checker.busy;
    } finally {
      // Cache nothing while old logs are missing: even a new message's verdict depends on past records.
      const { missing, recoveries } = this.#network.retention;
      if (!missing && recoveries === snapshot.recoveries)
        await Promise.all(trackers.map((tracker) => tracker.save()));
    }
  }

  async #checkAnchors(trackers: SourceTracker[]): Promise<void> {
    const network = this.#network;
    // A provider that prunes logs may lack the anchor block too, and could not refill a discarded cache.
    if (network.retention.missing) return;
    const anchorChecks = new Map<string, Promise<boolean>>();
    await Promise.all(
      trackers.map(async (tracker) => {
        const anchor = tracker.unverifiedAnchor;
        if (!anchor) return;
        const check = getOrCreate(anchorChecks, anchor.hash, () => isCanonicalBlock(network, anchor));
        tracker.resolveAnchor(await check);
      }),
    );
  }

  async #scan(
    trackers: SourceTracker[],
    { tip }: ChainSnapshot,
    { onFound, shouldStop }: { onFound(): void; shouldStop(): boolean },
  ): Promise<void> {
    const network = this.#network;
    const wanted = trackers.flatMap((tracker) => tracker.rangesToScan(this.#blockRange(tip.number)));
    const filters = pointerFilters(network, {
      nodes: trackers.map(({ source }) => source.node),
      appenders: trackers.flatMap(({ source }) => source.appenders),
    });
    const lastFinal = tip.number - FINALITY_DEPTH;
    let anchor: AnchorBlock | undefined;
    let anchoring: Promise<void> | undefined;
    async function readAnchor(): Promise<void> {
      const block = await readBlock(network, lastFinal).catch((error: unknown) => {
        if (!isRefusedByProvider(error)) throw error;
      });
      // The tip is an equally safe anchor, but any reorg then forces a full rescan.
      anchor = block ? { number: lastFinal, hash: block.hash } : { number: tip.number, hash: tip.hash };
    }
    async function isRangeOnChain({ from, to }: BlockRange): Promise<boolean> {
      if (from <= lastFinal) anchoring ??= readAnchor();
      // Pointers from another fork would be verified against the wrong records. The next pass rescans them.
      const [onChain] = await Promise.all([to <= lastFinal || isCanonicalBlock(network, tip), anchoring]);
      return onChain;
    }
    let windowsScanned = 0;
    await scanLogs(network, filters, wanted, {
      head: tip.number,
      isWindowValid: isRangeOnChain,
      // Scan at least one window, so that a pass makes progress however slow the provider is.
      shouldStop: () => windowsScanned > 0 && shouldStop(),
      onEarlyLogs(logs) {
        const pointers = parsePointers(network, logs);
        for (const tracker of trackers) tracker.addEarly(pointers);
        if (pointers.length > 0) onFound();
      },
      onWindow: (logs, window, complete) => {
        const pointers = parsePointers(network, logs);
        for (const tracker of trackers) tracker.addWindow(pointers, window, { complete, anchor });
        windowsScanned++;
        if (pointers.length > 0) onFound();
        this.#options.onChange();
      },
    });
  }

  #blockRange(head: number): BlockRange {
    return { from: this.#network.config.fromBlock, to: head };
  }
}
