import type { BlockRef } from "@/lib/network/network";
import type { BlockRange } from "@/lib/network/provider/block-ranges";
import type { Root } from "@/lib/protocol/root";
import type { CacheEntry } from "./entry";

/** A range of final blocks that has been scanned, and the ids of all the source's pointers in it. */
export type SyncedRange = BlockRange & {
  pointers: string[];
  /**
   * A final block at or after this range, whose hash reveals a deep reorg. Version 0.1 saved no anchor, and
   * did not check that its provider had old logs, so a range without one is scanned again.
   */
  anchor?: AnchorBlock;
};

export type AnchorBlock = Pick<BlockRef, "number" | "hash">;

/** A source's cached data. Each item names its blocks, so readers can add to one cache in any order. */
export type CachedSource = { stretches: SyncedRange[]; entries: CacheEntry[] };

/** Caches sync results. Everything in it can be read from the network again. */
export type SyncCache = {
  /** A later entry for a pointer replaces an earlier one. */
  load(source: string): Promise<CachedSource>;
  /** Appends to the source's data or, with `replace`, overwrites it. */
  save(source: string, cached: CachedSource, options?: { replace: boolean }): Promise<void>;
  /** Documents other than envelopes, such as a biome's. */
  loadBlob(root: Root): Promise<Uint8Array | undefined>;
  saveBlob(root: Root, bytes: Uint8Array): Promise<void>;
};

const noop = async () => undefined;

export const noCache: SyncCache = {
  load: async () => ({ stretches: [], entries: [] }),
  save: noop,
  loadBlob: noop,
  saveBlob: noop,
};
