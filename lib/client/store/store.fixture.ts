import { memoryChunkStore } from "./chunk-store";

/** An in-memory store. `collections` stands in for a browser's storage, and outlives its pages. */
export function mapStore(collections = new Map(), more = {}) {
  const rows = (collection) =>
    collections.get(collection) ?? collections.set(collection, new Map()).get(collection);
  return {
    ids: async (collection) => [...rows(collection).keys()],
    get: async (collection, id) =>
      rows(collection).has(id) ? JSON.parse(rows(collection).get(id)) : undefined,
    async put(collection, id, value) {
      try {
        return Boolean(rows(collection).set(id, JSON.stringify(value)));
      } catch {
        return false;
      }
    },
    delete: async (collection, id) => void rows(collection).delete(id),
    withLock: (_name, work) => work(),
    locksAreShared: true,
    chunks: memoryChunkStore(),
    ...more,
  };
}
