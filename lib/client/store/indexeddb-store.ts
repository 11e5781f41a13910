import { type DBSchema, type IDBPDatabase, type IDBPObjectStore, openDB } from "idb";
import type { SealedText } from "@/lib/protocol/box";
import type { Identity } from "../agent";
import { getOrCreate } from "./get-or-create";
import { indexedDbChunkStore } from "./indexeddb-chunk-store";
import { KeyedQueue } from "./keyed-queue";
import { type SealedStore, sealValue, unsealValue } from "./sealed-store";

interface Schema extends DBSchema {
  sealed: { key: [name: string, collection: string, id: string]; value: SealedText };
}

type WritableStore = IDBPObjectStore<Schema, ["sealed"], "sealed", "readwrite">;

const databases = new Map<string, Promise<IDBPDatabase<Schema>>>();
const pageLocks = new KeyedQueue();

/** The `SealedStore` for browsers. All tabs, and all agents on a network, share one database. */
export function openIndexedDbStore(networkId: string, identity: Identity): SealedStore {
  const { name } = identity;
  const db = () =>
    getOrCreate(databases, networkId, () =>
      openDB<Schema>(`hermes-private-${networkId}`, 1, {
        upgrade: (fresh) => void fresh.createObjectStore("sealed"),
      }).catch((error: unknown) => {
        // A failed open is not cached, so that the next call tries again.
        databases.delete(networkId);
        throw error;
      }),
    );
  async function write(change: (store: WritableStore) => Promise<unknown>): Promise<void> {
    const transaction = (await db()).transaction("sealed", "readwrite");
    const changing = change(transaction.store);
    // An automatic commit waits for the page to handle the result, so a reload at that moment would abort it.
    transaction.commit();
    await Promise.all([changing, transaction.done]);
  }
  return {
    async ids(collection) {
      const range = IDBKeyRange.bound([name, collection], [name, collection, []]);
      return (await (await db()).getAllKeys("sealed", range)).map(([, , id]) => id);
    },
    async get<T>(collection: string, id: string) {
      const row = await (await db()).get("sealed", [name, collection, id]);
      return row && unsealValue<T>(identity, row);
    },
    async put(collection, id, value) {
      const sealed = sealValue(identity, value);
      const saving = write((store) => store.put(sealed, [name, collection, id]));
      return saving.then(() => true).catch(() => false);
    },
    delete: (collection, id) => write((store) => store.delete([name, collection, id])),
    withLock: async (lock, work) =>
      navigator.locks
        ? navigator.locks.request(`${name} ${lock}`, work)
        : pageLocks.run(`${name} ${lock}`, work),
    chunks: indexedDbChunkStore(networkId),
    locksAreShared: navigator.locks !== undefined,
  };
}
