import { ownKey, type Sealed, seal, unseal } from "@/lib/protocol/box";
import { allKeys, type Identity } from "../agent";

type Awaitable<T> = T | Promise<T>;

/**
 * What one agent keeps on this device that the chain cannot give back. Values are sealed to the agent's key.
 * Collection names and ids are not, and stored data depends on them, so they must not change.
 */
export type SealedStore = {
  ids(collection: string): Awaitable<string[]>;
  /** Gives `undefined` also for a value that another holder of the name has sealed. */
  get<T>(collection: string, id: string): Awaitable<T | undefined>;
  /** Gives `false` if the value will not outlast this page or process, as on a full disk. */
  put(collection: string, id: string, value: unknown): Awaitable<boolean>;
  delete(collection: string, id: string, options?: WriteOptions): Awaitable<void>;
  /** Runs `work` while nobody else holds the lock `name`. A holder that is closed or killed releases it. */
  withLock<T>(name: string, work: () => Promise<T>): Promise<T>;
  /** Whether locks hold against other tabs and processes. A page that is served over plain HTTP has no Web Locks. */
  locksAreShared: boolean;
};

/** With `sync: false` a write outlasts a crash of the process but maybe not of the machine, and costs no flush. */
export type WriteOptions = { sync?: boolean };

export function sealValue({ keys }: Identity, value: unknown): Sealed {
  return seal(JSON.stringify(value), ownKey(keys));
}

/** Gives `undefined` for what was sealed by another holder of the name. */
export function unsealValue<T>(identity: Identity, sealed: Sealed): T | undefined {
  const text = unseal(sealed, allKeys(identity).map(ownKey));
  return text === undefined ? undefined : JSON.parse(text);
}
