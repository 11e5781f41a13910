import { computeRoot } from "@/lib/protocol/root";
import { vectorBytes } from "@/lib/protocol/vectors.fixture";

/** A program's own store, which starts with the blobs of the given vectors. */
export function memoryStorage(...vectors) {
  const blobs = new Map(vectors.map((vector) => [vector.root, vectorBytes(vector)]));
  return {
    blobs,
    async uploadBlob(bytes) {
      blobs.set(computeRoot(bytes), bytes);
      return computeRoot(bytes);
    },
    downloadBlob: async (root) => blobs.get(root) ?? Promise.reject(new Error("No such blob.")),
  };
}
