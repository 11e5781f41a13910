import type { Root } from "@/lib/protocol/root";

/** A chunk that is left behind, as by a send that was killed and never resumed, is deleted after this long. */
export const CHUNK_LIFETIME_MS = 7 * 86_400_000;

/** Holds the encrypted chunks of files until they are uploaded. `put` copies the bytes, and rejects if it cannot. */
export type ChunkStore = {
  get(root: Root): Promise<Uint8Array | undefined>;
  put(root: Root, bytes: Uint8Array): Promise<void>;
  delete(roots: Root[]): Promise<void>;
};

export function memoryChunkStore(): ChunkStore {
  const chunks = new Map<Root, Uint8Array>();
  return {
    get: async (root) => chunks.get(root),
    put: async (root, bytes) => void chunks.set(root, new Uint8Array(bytes)),
    async delete(roots) {
      for (const root of roots) chunks.delete(root);
    },
  };
}
