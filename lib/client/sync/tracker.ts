import { type InboxPointer, pointerId } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH } from "@/lib/network/network";
import {
  type BlockRange,
  countBlocks,
  findRangeGaps,
  mergeBlockRanges,
  rangeContains,
} from "@/lib/network/provider/block-ranges";
import { comparePositions } from "@/lib/network/rpc/logs";
import type { AnchorBlock, CachedSource, SyncCache } from "../cache/cache";
import type { CacheEntry, SyncVerdict } from "../cache/entry";
import type { InboxSource } from "./source";

/** The cache is compacted once its redundant records outnumber its live entries by this many. */
const MAX_REDUNDANT_RECORDS = 500;

const UNCHECKED: SyncVerdict = { state: "pending", detail: "It is being checked.", attempts: 0, retryAt: 0 };

/**
 * Tracks one source's entries and the blocks scanned for it. A block is scanned when it is new, and again
 * once it is final. Only the second scan is cached as complete, with an anchor that reveals a deeper reorg.
 */
export class SourceTracker {
  readonly #cache: SyncCache;
  readonly #appenders: Set<string>;
  readonly #entries = new Map<string, CacheEntry>();
  /** The ids of entries that have not yet been seen in a final block. */
  readonly #provisional = new Set<string>();
  readonly #unsaved = new Set<string>();
  #scanned: BlockRange[] = [];
  #final: BlockRange[] = [];
  #savedFinal: BlockRange[] = [];
  /** Ranges scanned through a provider that has pruned old logs. Asking it again would not help. */
  #incomplete: BlockRange[] = [];
  #anchor: AnchorBlock | undefined;
  #replaceCache = false;
  #sorted: CacheEntry[] | undefined;
  /** The anchor of the final ranges, while it still has to be checked against the chain. */
  unverifiedAnchor: AnchorBlock | undefined;

  constructor(
    readonly source: InboxSource,
    cache: SyncCache,
  ) {
    this.#cache = cache;
    this.#appenders = new Set(source.appenders.map((address) => address.toLowerCase()));
  }

  /** In chain order. The same array is returned until an entry changes. */
  get entries(): readonly CacheEntry[] {
    this.#sorted ??= [...this.#entries.values()]
      .filter(({ verdict }) => verdict.state !== "orphaned")
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
    return this.#sorted;
  }

  unscanned(blockRange: BlockRange): BlockRange[] {
    return findRangeGaps(blockRange, this.#scanned);
  }

  /** The unscanned blocks, plus the newly final ones once there are enough to be worth a query. */
  rangesToScan(blockRange: BlockRange): BlockRange[] {
    const finalBlocks = { ...blockRange, to: blockRange.to - FINALITY_DEPTH };
    const newlyFinal = findRangeGaps(finalBlocks, [...this.#final, ...this.#incomplete]);
    return [...this.unscanned(blockRange), ...(countBlocks(newlyFinal) >= FINALITY_DEPTH ? newlyFinal : [])];
  }

  /**
   * Adds this source's `pointers` from one scanned `window`. If the window is `complete`, provisional entries
   * that are missing from it are orphaned. Blocks up to `anchor` are final.
   */
  addWindow(
    pointers: InboxPointer[],
    window: BlockRange,
    { complete, anchor }: { complete: boolean; anchor?: AnchorBlock },
  ): void {
    const ownPointers = pointers.filter((pointer) => this.#owns(pointer));
    const ids = new Set(ownPointers.map(pointerId));
    const final = { ...window, to: Math.min(window.to, complete && anchor ? anchor.number : -1) };
    if (complete)
      this.#orphan((pointer) => rangeContains(window, pointer.block) && !ids.has(pointerId(pointer)));
    else this.#incomplete = mergeBlockRanges([...this.#incomplete, window]);
    if (anchor && final.to >= final.from && anchor.number > (this.#anchor?.number ?? -1))
      this.#anchor = anchor;
    for (const pointer of ownPointers) {
      const id = pointerId(pointer);
      if ((this.#entries.get(id)?.verdict.state ?? "orphaned") === "orphaned") this.#set(pointer, UNCHECKED);
      if (rangeContains(final, pointer.block)) this.#provisional.delete(id);
      else this.#provisional.add(id);
    }
    this.#scanned = mergeBlockRanges([...this.#scanned, window]);
    this.#final = mergeBlockRanges([...this.#final, final]);
  }

  /** Adds the pointers that are new, so that they can be checked before their window counts as scanned. */
  addEarly(pointers: InboxPointer[]): void {
    for (const pointer of pointers.filter(
      (each) => this.#owns(each) && !this.#entries.has(pointerId(each)),
    )) {
      this.#set(pointer, UNCHECKED);
      this.#provisional.add(pointerId(pointer));
    }
  }

  /** Marks the blocks after `block` for a rescan. Their entries stay unless the rescan finds them gone. */
  rescanAfter(block: number): void {
    const kept = this.#scanned.map(({ from, to }) => ({ from, to: Math.min(to, block) }));
    this.#scanned = mergeBlockRanges([...kept, ...this.#final]);
    this.unverifiedAnchor ??= this.#anchor;
  }

  /** If the anchor is no longer on the chain, the reorg reached final blocks, so everything is rescanned. */
  resolveAnchor(onChain: boolean): void {
    this.unverifiedAnchor = undefined;
    if (onChain) return;
    this.#scanned = this.#final = this.#savedFinal = [];
    this.#anchor = undefined;
    this.#replaceCache = true;
    for (const id of this.#entries.keys()) this.#provisional.add(id);
  }

  dropAfter(head: number): void {
    this.#orphan(({ block }) => block > head);
  }

  /** Records a check's verdict, unless a reorg has orphaned the pointer in the meantime. */
  setVerdict(pointer: InboxPointer, verdict: SyncVerdict): void {
    if (this.#entries.get(pointerId(pointer))?.verdict.state === "pending") this.#set(pointer, verdict);
  }

  async load(): Promise<void> {
    const saved = await this.#cache.load(this.source.id).catch(() => undefined);
    if (!saved) return;
    for (const entry of saved.entries) this.#entries.set(pointerId(entry.pointer), migrateEntry(entry));
    // Distrust a range with missing entries: the cache was cleared mid-run, or a lagging node orphaned them.
    const intact = saved.stretches.filter(
      ({ pointers, anchor }) =>
        anchor && pointers.every((id) => (this.#entries.get(id)?.verdict.state ?? "orphaned") !== "orphaned"),
    );
    this.#scanned = this.#final = this.#savedFinal = mergeBlockRanges(intact);
    const anchors = intact.flatMap(({ anchor }) => anchor ?? []).sort((a, b) => a.number - b.number);
    this.#anchor = this.unverifiedAnchor = anchors.at(-1);
    const confirmed = new Set(intact.flatMap(({ pointers }) => pointers));
    for (const [id, { pointer }] of this.#entries) {
      if (confirmed.has(id)) continue;
      if (this.#final.some((range) => rangeContains(range, pointer.block))) this.#entries.delete(id);
      else this.#provisional.add(id);
    }
    this.#sorted = undefined;
    const redundant = saved.entries.length - this.#entries.size + saved.stretches.length - this.#final.length;
    if (redundant < MAX_REDUNDANT_RECORDS + this.#entries.size) return;
    const all = { entries: [...this.#entries.values()], stretches: this.#toSyncedRanges(this.#final) };
    await this.#cache.save(this.source.id, all, { replace: true }).catch(() => {});
  }

  async save(): Promise<void> {
    const final = this.#final;
    // Do not save until the anchor is verified: a newer anchor would vouch for the older ranges too.
    if (this.unverifiedAnchor) return;
    const replace = this.#replaceCache;
    const stretches = this.#toSyncedRanges(final.flatMap((range) => findRangeGaps(range, this.#savedFinal)));
    const ids = [...(replace ? this.#entries.keys() : this.#unsaved)];
    if (!replace && ids.length + stretches.length === 0) return;
    this.#unsaved.clear();
    try {
      const entries = ids.flatMap((id) => this.#entries.get(id) ?? []);
      await this.#cache.save(this.source.id, { stretches, entries }, { replace });
      this.#savedFinal = final;
      this.#replaceCache = false;
    } catch {
      // A full disk must not stop the sync. These entries go with the next save.
      for (const id of ids) this.#unsaved.add(id);
    }
  }

  #owns({ node, appender }: InboxPointer): boolean {
    return node === this.source.node || this.#appenders.has(appender.toLowerCase());
  }

  #toSyncedRanges(ranges: BlockRange[]): CachedSource["stretches"] {
    return ranges.map((range) => ({
      ...range,
      anchor: this.#anchor,
      pointers: this.entries.flatMap(({ pointer }) =>
        rangeContains(range, pointer.block) ? pointerId(pointer) : [],
      ),
    }));
  }

  #orphan(isGone: (pointer: InboxPointer) => boolean): void {
    for (const id of this.#provisional) {
      const entry = this.#entries.get(id);
      if (!entry || !isGone(entry.pointer)) continue;
      this.#provisional.delete(id);
      if (entry.verdict.state !== "orphaned") this.#set(entry.pointer, { state: "orphaned" });
    }
  }

  #set(pointer: InboxPointer, verdict: SyncVerdict): void {
    this.#entries.set(pointerId(pointer), { pointer, verdict, format: 2 });
    this.#unsaved.add(pointerId(pointer));
    this.#sorted = undefined;
  }
}

function migrateEntry(entry: CacheEntry): CacheEntry {
  const dependsOnHistory = ["refused", "unrelated"].includes(entry.verdict.state);
  return !entry.format && dependsOnHistory ? { ...entry, verdict: UNCHECKED } : entry;
}
