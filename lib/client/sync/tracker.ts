import { sameAddress } from "@/lib/network/ens-names";
import { type Pointer, pointerId } from "@/lib/network/inbox";
import { comparePositions } from "@/lib/network/logs";
import type { EntryCache } from "./cache";
import type { Entry, Verdict } from "./entry";
import type { Source } from "./source";

/** A cursor that has moved over empty blocks is worth a write only once in this many. */
const IDLE_SAVE_BLOCKS = 1000;

/** One source's entries and cursor, and which of them the cache has yet to hear of. */
export class Tracker {
  /** Pointers whose check is under way. */
  readonly checking = new Set<Pointer>();
  readonly #cache: EntryCache;
  readonly #entries = new Map<string, Entry>();
  readonly #unsaved = new Map<string, Entry>();
  #sorted: Entry[] | undefined;
  #savedCursor: number | null = null;

  constructor(
    readonly source: Source,
    public cursor: number,
    cache: EntryCache,
  ) {
    this.#cache = cache;
  }

  /** In chain order. It is the same array for as long as nothing changes. */
  get entries(): readonly Entry[] {
    this.#sorted ??= [...this.#entries.values()].sort((a, b) => comparePositions(a.pointer, b.pointer));
    return this.#sorted;
  }

  due(now: number): Entry[] {
    return this.entries.filter(
      ({ pointer, verdict }) =>
        verdict.state === "pending" && verdict.retryAt <= now && !this.checking.has(pointer),
    );
  }

  async load(): Promise<void> {
    const saved = await this.#cache.load(this.source.id).catch(() => undefined);
    if (!saved) return;
    for (const { pointer, verdict } of saved.entries) {
      // Opening the inbox again is how a person says "try now".
      this.#entries.set(pointerId(pointer), {
        pointer,
        verdict: verdict.state === "pending" ? { ...verdict, retryAt: 0 } : verdict,
      });
    }
    this.#sorted = undefined;
    this.cursor = this.#savedCursor = saved.cursor;
  }

  /** Takes those of `pointers` that are this source's, and moves the cursor to `head`. */
  advance(pointers: Pointer[], head: number): void {
    const { node, appenders } = this.source;
    for (const pointer of pointers) {
      const mine =
        pointer.node === node || appenders.some((address) => sameAddress(address, pointer.appender));
      if (!mine || this.#entries.has(pointerId(pointer))) continue;
      this.settle(pointer, { state: "pending", detail: "It is being checked.", attempts: 0, retryAt: 0 });
    }
    this.cursor = head;
  }

  settle(pointer: Pointer, verdict: Verdict): void {
    const entry = { pointer, verdict };
    this.#entries.set(pointerId(pointer), entry);
    this.#unsaved.set(pointerId(pointer), entry);
    this.#sorted = undefined;
  }

  async save(): Promise<void> {
    const { cursor } = this;
    const since = this.#savedCursor;
    const unsaved = [...this.#unsaved];
    if (unsaved.length === 0 && since !== null && cursor - since < IDLE_SAVE_BLOCKS) return;
    try {
      await this.#cache.save(this.source.id, { since, cursor, entries: unsaved.map(([, entry]) => entry) });
    } catch {
      // A full disk must not stop the reading. The entries stay unsaved, and go with the next cursor.
      return;
    }
    this.#savedCursor = cursor;
    for (const [id, entry] of unsaved) if (this.#unsaved.get(id) === entry) this.#unsaved.delete(id);
  }
}
