import type { Root } from "@/lib/protocol/root";
import type { Entry } from "./entry";

/** Every pointer up to block `cursor` is among the entries, checked or not. */
export type Checkpoint = { cursor: number; entries: Entry[] };

/** It is only a cache: all of it can be read from the network again. */
export type EntryCache = {
  /** A later entry for a pointer replaces an earlier one. */
  load(source: string): Promise<Checkpoint | undefined>;
  /** Adds the entries and moves the cursor on from `since`, both or neither. */
  save(source: string, changes: Checkpoint & { since: number | null }): Promise<void>;
  /** Documents that records point to, such as a biome's. */
  loadBlob(root: Root): Promise<Uint8Array | undefined>;
  saveBlob(root: Root, bytes: Uint8Array): Promise<void>;
};

const nothing = async () => undefined;

export const noCache: EntryCache = { load: nothing, save: nothing, loadBlob: nothing, saveBlob: nothing };
