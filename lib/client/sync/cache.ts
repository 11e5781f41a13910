import type { Block } from "@/lib/network/network";
import type { BlockRange } from "@/lib/network/ranges";
import type { Root } from "@/lib/protocol/root";
import type { Entry } from "./entry";

/** Final blocks that have been read, and the ids of all the source's pointers in them. */
export type Stretch = BlockRange & {
  pointers: string[];
  /**
   * A final block, no older than these, of the chain that they were read from. Version 0.1 saved none, and did not
   * check that its provider had old logs, so a stretch without one is read again.
   */
  anchor?: Anchor;
};

export type Anchor = Pick<Block, "number" | "hash">;

/**
 * What is known of a source. Each part names the blocks that it is true of, so several readers can add to
 * one cache in any order.
 */
export type Findings = { stretches: Stretch[]; entries: Entry[] };

/** It is only a cache: all of it can be read from the network again. */
export type EntryCache = {
  /** A later entry for a pointer replaces an earlier one. */
  load(source: string): Promise<Findings>;
  /** Adds to what the source has, or with `replace` stands in for all of it. */
  save(source: string, findings: Findings, options?: { replace: boolean }): Promise<void>;
  /** Documents other than envelopes, such as a biome's. */
  loadBlob(root: Root): Promise<Uint8Array | undefined>;
  saveBlob(root: Root, bytes: Uint8Array): Promise<void>;
};

const nothing = async () => undefined;

export const noCache: EntryCache = {
  load: async () => ({ stretches: [], entries: [] }),
  save: nothing,
  loadBlob: nothing,
  saveBlob: nothing,
};
