import type { Entry } from "./entry";

/** Every pointer up to block `cursor` is among the entries, checked or not. */
export type Checkpoint = { cursor: number; entries: Entry[] };

/** It is only a cache: all of it can be read from the network again. */
export type EntryCache = {
  /** A later entry for a pointer replaces an earlier one. */
  load(source: string): Promise<Checkpoint | undefined>;
  /** Adds the entries and moves the cursor, both or neither. */
  save(source: string, changes: Checkpoint): Promise<void>;
};

export const noCache: EntryCache = { load: async () => undefined, save: async () => {} };
