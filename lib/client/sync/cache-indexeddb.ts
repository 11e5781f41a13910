import { type DBSchema, openDB } from "idb";
import { pointerId } from "@/lib/network/inbox";
import type { EntryCache } from "./cache";
import type { Entry } from "./entry";

interface Schema extends DBSchema {
  cursors: { key: string; value: number };
  entries: { key: [source: string, pointer: string]; value: Entry };
}

export function indexedDbCache(networkId: string): EntryCache {
  const opened = openDB<Schema>(`hermes-cache-${networkId}`, 1, {
    upgrade(db) {
      db.createObjectStore("cursors");
      db.createObjectStore("entries");
    },
  });
  return {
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
