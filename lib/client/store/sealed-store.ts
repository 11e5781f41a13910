import { type SealedText, seal, selfEncryptionKey, unseal } from "@/lib/protocol/box";
import { allIdentityKeys, type Identity } from "../agent";
import type { ChunkStore } from "./chunk-store";

type Awaitable<T> = T | Promise<T>;

/**
 * Local storage for an agent's data that cannot be rebuilt from the chain. Values are sealed to the agent's
 * key. Collection names and ids are plaintext, and must not change, since stored data depends on them.
 */
export type SealedStore = {
  ids(collection: string): Awaitable<string[]>;
  /** Also returns `undefined` for a value that another owner of the name sealed. */
  get<T>(collection: string, id: string): Awaitable<T | undefined>;
  /** Returns `false` if the value was not persisted, for example on a full disk. */
  put(collection: string, id: string, value: unknown, options?: StoreWriteOptions): Awaitable<boolean>;
  delete(collection: string, id: string, options?: StoreWriteOptions): Awaitable<void>;
  /** Runs `work` under the exclusive lock `name`. Closing the tab or killing the process releases it. */
  withLock<T>(name: string, work: () => Promise<T>): Promise<T>;
  /** Whether locks exclude other tabs and processes. A page served over plain HTTP has no Web Locks. */
  locksAreShared: boolean;
  chunks: ChunkStore;
};

/** `sync: false` skips the fsync: the write survives a process crash, but maybe not a machine crash. */
export type StoreWriteOptions = { sync?: boolean };

export function sealValue({ keys }: Identity, value: unknown): SealedText {
  return seal(JSON.stringify(value), selfEncryptionKey(keys));
}

/** Returns `undefined` if none of the identity's keys opens the value, as when another owner sealed it. */
export function unsealValue<T>(identity: Identity, sealed: SealedText): T | undefined {
  const text = unseal(sealed, allIdentityKeys(identity).map(selfEncryptionKey));
  return text === undefined ? undefined : JSON.parse(text);
}
