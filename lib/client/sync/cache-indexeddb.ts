import { type DBSchema, openDB } from "idb";
import { pointerId } from "@/lib/network/inbox";
import type { EntryCache } from "./cache";
import type { Entry } from "./entry";

interface Schema extends DBSchema {
  blobs: { key: string; value: Uint8Array };
  cursors: { key: string; value: number };
  entries: { key: [source: string, pointer: string]; value: Entry };
}

export function indexedDbCache(networkId: string): EntryCache {
  const opened = openDB<Schema>(`hermes-cache-${networkId}`, 1, {
    upgrade(db) {
      db.createObjectStore("blobs");
      db.createObjectStore("cursors");
      db.createObjectStore("entries");
    },
  });
  return {
    loadBlob: async (root) => (await opened).get("blobs", root),
    saveBlob: async (root, bytes) => void (await (await opened).put("blobs", bytes, root)),
    async load(source) {
      const transaction = (await opened).transaction(["cursors", "entries"]);
      const [cursor, entries] = await Promise.all([
        transaction.objectStore("cursors").get(source),
        transaction.objectStore("entries").getAll(IDBKeyRange.bound([source], [source, []])),
      ]);
      return cursor === undefined ? undefined : { cursor, entries };
    },
    async save(source, { cursor, entries }) {
      const transaction = (await opened).transaction(["cursors", "entries"], "readwrite");
      await Promise.all([
        ...entries.map((entry) =>
          transaction.objectStore("entries").put(entry, [source, pointerId(entry.pointer)]),
        ),
        transaction.objectStore("cursors").put(cursor, source),
        transaction.done,
      ]);
    },
  };
}
