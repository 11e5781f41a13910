import { type DBSchema, openDB } from "idb";
import { pointerId } from "@/lib/network/inbox";
import type { EntryCache, Stretch } from "./cache";
import type { Entry } from "./entry";

interface Schema extends DBSchema {
  blobs: { key: string; value: Uint8Array };
  stretches: { key: [source: string, from: number, to: number]; value: Stretch };
  entries: { key: [source: string, pointer: string]; value: Entry };
}

const allOf = (source: string): IDBKeyRange => IDBKeyRange.bound([source], [source, []]);

export function indexedDbCache(networkId: string): EntryCache {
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
        transaction.objectStore("stretches").getAll(allOf(source)),
        transaction.objectStore("entries").getAll(allOf(source)),
      ]);
      return { stretches, entries };
    },
    async save(source, findings, options) {
      const transaction = (await opened).transaction(["stretches", "entries"], "readwrite");
      const [stretches, entries] = [transaction.objectStore("stretches"), transaction.objectStore("entries")];
      await Promise.all([
        ...(options?.replace ? [stretches.delete(allOf(source)), entries.delete(allOf(source))] : []),
        ...findings.entries.map((entry) => entries.put(entry, [source, pointerId(entry.pointer)])),
        ...findings.stretches.map((stretch) => stretches.put(stretch, [source, stretch.from, stretch.to])),
        transaction.done,
      ]);
    },
  };
}
