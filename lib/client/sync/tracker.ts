import { type Pointer, pointerId } from "@/lib/network/inbox";
import { comparePositions } from "@/lib/network/logs";
import { FINAL_DEPTH } from "@/lib/network/network";
import { type BlockRange, blocksIn, contains, gapsIn, merged } from "@/lib/network/ranges";
import type { Anchor, EntryCache, Findings } from "./cache";
import type { Entry, Verdict } from "./entry";
import type { Source } from "./source";

/** The cache is compacted once its redundant records outnumber its live entries by this many. */
const MOST_WASTE = 500;

const UNCHECKED: Verdict = { state: "pending", detail: "It is being checked.", attempts: 0, retryAt: 0 };

/**
 * Tracks one source's entries and the blocks scanned for it. A block is scanned when it is new, and again
 * once it is final. Only the second scan is cached as complete, with an anchor that reveals a deeper reorg.
 */
export class Tracker {
  readonly #cache: EntryCache;
  readonly #appenders: Set<string>;
  readonly #entries = new Map<string, Entry>();
  /** The ids of entries that have not yet been seen in a final block. */
  readonly #provisional = new Set<string>();
  readonly #unsaved = new Set<string>();
  #read: BlockRange[] = [];
  #final: BlockRange[] = [];
  #savedFinal: BlockRange[] = [];
  /** Ranges scanned through a provider that has pruned old logs. Asking it again would not help. */
  #incomplete: BlockRange[] = [];
  #anchor: Anchor | undefined;
  #replaceCache = false;
  #sorted: Entry[] | undefined;
  /** The anchor of the final ranges, while it still has to be checked against the chain. */
  doubtedAnchor: Anchor | undefined;

  constructor(
    readonly source: Source,
    cache: EntryCache,
  ) {
    this.#cache = cache;
    this.#appenders = new Set(source.appenders.map((address) => address.toLowerCase()));
  }

  /** In chain order. The same array is returned until an entry changes. */
  get entries(): readonly Entry[] {
    this.#sorted ??= [...this.#entries.values()]
      .filter(({ verdict }) => verdict.state !== "orphaned")
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
    return this.#sorted;
  }

  unread(chain: BlockRange): BlockRange[] {
    return gapsIn(chain, this.#read);
  }

  /** The unscanned blocks, plus the newly final ones once there are enough to be worth a query. */
  wanted(chain: BlockRange): BlockRange[] {
    const ripe = gapsIn({ ...chain, to: chain.to - FINAL_DEPTH }, [...this.#final, ...this.#incomplete]);
    return [...this.unread(chain), ...(blocksIn(ripe) >= FINAL_DEPTH ? ripe : [])];
  }

  /**
   * Adds this source's `pointers` from one scanned `window`. If the window is `complete`, provisional entries
   * that are missing from it are orphaned. Blocks up to `anchor` are final.
   */
  take(
    pointers: Pointer[],
    window: BlockRange,
    { complete, anchor }: { complete: boolean; anchor?: Anchor },
  ): void {
    const mine = pointers.filter(
      ({ node, appender }) => node === this.source.node || this.#appenders.has(appender.toLowerCase()),
    );
    const ids = new Set(mine.map(pointerId));
    const final = { ...window, to: Math.min(window.to, complete && anchor ? anchor.number : -1) };
    if (complete) this.#orphan((pointer) => contains(window, pointer.block) && !ids.has(pointerId(pointer)));
    else this.#incomplete = merged([...this.#incomplete, window]);
    if (anchor && final.to >= final.from && anchor.number > (this.#anchor?.number ?? -1))
      this.#anchor = anchor;
    for (const pointer of mine) {
      const id = pointerId(pointer);
      if ((this.#entries.get(id)?.verdict.state ?? "orphaned") === "orphaned") this.#set(pointer, UNCHECKED);
      if (contains(final, pointer.block)) this.#provisional.delete(id);
      else this.#provisional.add(id);
    }
    this.#read = merged([...this.#read, window]);
    this.#final = merged([...this.#final, final]);
  }

  /** Marks the blocks after `block` for a rescan. Their entries stay unless the rescan finds them gone. */
  doubt(block: number): void {
    const kept = this.#read.map(({ from, to }) => ({ from, to: Math.min(to, block) }));
    this.#read = merged([...kept, ...this.#final]);
    this.doubtedAnchor ??= this.#anchor;
  }

  /** If the anchor is no longer on the chain, the reorg reached final blocks, so everything is rescanned. */
  settleAnchor(onChain: boolean): void {
    this.doubtedAnchor = undefined;
    if (onChain) return;
    this.#read = this.#final = this.#savedFinal = [];
    this.#anchor = undefined;
    this.#replaceCache = true;
    for (const id of this.#entries.keys()) this.#provisional.add(id);
  }

  dropAfter(head: number): void {
    this.#orphan(({ block }) => block > head);
  }

  /** Records a check's verdict, unless a reorg has orphaned the pointer in the meantime. */
  settle(pointer: Pointer, verdict: Verdict): void {
    if (this.#entries.get(pointerId(pointer))?.verdict.state === "pending") this.#set(pointer, verdict);
  }

  async load(): Promise<void> {
    const saved = await this.#cache.load(this.source.id).catch(() => undefined);
    if (!saved) return;
    for (const entry of saved.entries) this.#entries.set(pointerId(entry.pointer), upgraded(entry));
    // Distrust a range with missing entries: the cache was cleared mid-run, or a lagging node orphaned them.
    const whole = saved.stretches.filter(
      ({ pointers, anchor }) =>
        anchor && pointers.every((id) => (this.#entries.get(id)?.verdict.state ?? "orphaned") !== "orphaned"),
    );
    this.#read = this.#final = this.#savedFinal = merged(whole);
    const anchors = whole.flatMap(({ anchor }) => anchor ?? []).sort((a, b) => a.number - b.number);
    this.#anchor = this.doubtedAnchor = anchors.at(-1);
    const confirmed = new Set(whole.flatMap(({ pointers }) => pointers));
    for (const [id, { pointer }] of this.#entries) {
      if (confirmed.has(id)) continue;
      if (this.#final.some((range) => contains(range, pointer.block))) this.#entries.delete(id);
      else this.#provisional.add(id);
    }
    this.#sorted = undefined;
    const waste = saved.entries.length - this.#entries.size + saved.stretches.length - this.#final.length;
    if (waste < MOST_WASTE + this.#entries.size) return;
    const all = { entries: [...this.#entries.values()], stretches: this.#stretches(this.#final) };
    await this.#cache.save(this.source.id, all, { replace: true }).catch(() => {});
  }

  async save(): Promise<void> {
    const final = this.#final;
    // Do not save until the anchor is verified: a newer anchor would vouch for the older ranges too.
    if (this.doubtedAnchor) return;
    const replace = this.#replaceCache;
    const stretches = this.#stretches(final.flatMap((range) => gapsIn(range, this.#savedFinal)));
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

  #stretches(ranges: BlockRange[]): Findings["stretches"] {
    return ranges.map((range) => ({
      ...range,
      anchor: this.#anchor,
      pointers: this.entries.flatMap(({ pointer }) =>
        contains(range, pointer.block) ? pointerId(pointer) : [],
      ),
    }));
  }

  #orphan(isGone: (pointer: Pointer) => boolean): void {
    for (const id of this.#provisional) {
      const entry = this.#entries.get(id);
      if (!entry || !isGone(entry.pointer)) continue;
      this.#provisional.delete(id);
      if (entry.verdict.state !== "orphaned") this.#set(entry.pointer, { state: "orphaned" });
    }
  }

  #set(pointer: Pointer, verdict: Verdict): void {
    this.#entries.set(pointerId(pointer), { pointer, verdict, format: 2 });
    this.#unsaved.add(pointerId(pointer));
    this.#sorted = undefined;
  }
}

function upgraded(entry: Entry): Entry {
  const judgedByHistory = ["refused", "unrelated"].includes(entry.verdict.state);
  return !entry.format && judgedByHistory ? { ...entry, verdict: UNCHECKED } : entry;
}
