import { type DBSchema, openDB } from "idb";
import { pointerId } from "@/lib/network/inbox/pointers";
import type { SyncCache, SyncedRange } from "./cache";
import type { CacheEntry } from "./entry";

interface Schema extends DBSchema {
  blobs: { key: string; value: Uint8Array };
  stretches: { key: [source: string, from: number, to: number]; value: SyncedRange };
  entries: { key: [source: string, pointer: string]; value: CacheEntry };
}

const keyRangeFor = (source: string): IDBKeyRange => IDBKeyRange.bound([source], [source, []]);

export function openIndexedDbCache(networkId: string): SyncCache {
  const opened = openDB<Schema>(`hermes-inbox-${networkId}`, 1, {
    upgrade(db) {
      db.createObjectStore("blobs");
      db.createObjectStore("stretches");
      db.createObjectStore("entries");
    },
  });
  return {
    loadBlob: async (root) => (await opened).get("blobs", root),
    saveBlob: async (root, bytes) => void (await (await opened).put("blobs", bytes, root)),
    async load(source) {
      const transaction = (await opened).transaction(["stretches", "entries"]);
      const [stretches, entries] = await Promise.all([
        transaction.objectStore("stretches").getAll(keyRangeFor(source)),
        transaction.objectStore("entries").getAll(keyRangeFor(source)),
      ]);
      return { stretches, entries };
    },
    async save(source, cached, options) {
      const transaction = (await opened).transaction(["stretches", "entries"], "readwrite");
      const [stretches, entries] = [transaction.objectStore("stretches"), transaction.objectStore("entries")];
      const cleared = options?.replace ? [stretches, entries] : [];
      await Promise.all([
        ...cleared.map((store) => store.delete(keyRangeFor(source))),
        ...cached.entries.map((entry) => entries.put(entry, [source, pointerId(entry.pointer)])),
        ...cached.stretches.map((range) => stretches.put(range, [source, range.from, range.to])),
        transaction.done,
      ]);
    },
  };
}
