import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { CHUNK_LIFETIME_MS, type ChunkStore } from "./chunk-store";

interface Schema extends DBSchema {
  chunks: { key: string; value: { bytes: Uint8Array; at: number }; indexes: { at: number } };
}

export function indexedDbChunkStore(networkId: string): ChunkStore {
  async function withDatabase<T>(work: (db: IDBPDatabase<Schema>) => Promise<T>): Promise<T> {
    const db = await openDB<Schema>(`hermes-chunks-${networkId}`, 1, {
      upgrade: (fresh) => void fresh.createObjectStore("chunks").createIndex("at", "at"),
    });
    return work(db).finally(() => db.close());
  }
  const remove = async (db: IDBPDatabase<Schema>, roots: string[]) =>
    void (await Promise.all(roots.map((root) => db.delete("chunks", root))));
  return {
    get: (root) => withDatabase(async (db) => (await db.get("chunks", root))?.bytes),
    put: (root, bytes) =>
      withDatabase(async (db) => {
        await remove(
          db,
          await db.getAllKeysFromIndex(
            "chunks",
            "at",
            IDBKeyRange.upperBound(Date.now() - CHUNK_LIFETIME_MS),
          ),
        );
        // A view would be stored with the whole of its buffer.
        await db.put("chunks", { bytes: bytes.slice(), at: Date.now() }, root);
      }),
    delete: (roots) => withDatabase((db) => remove(db, roots)),
  };
}
