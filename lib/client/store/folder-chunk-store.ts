import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CHUNK_LIFETIME_MS, type ChunkStore } from "./chunk-store";

const PRUNE_EVERY_MS = 60_000;

export function folderChunkStore(folder: string): ChunkStore {
  let prunedAt = 0;
  async function prune(): Promise<void> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (const name of await readdir(folder)) {
      const { mtimeMs = Infinity } = (await stat(join(folder, name)).catch(() => undefined)) ?? {};
      if (mtimeMs < Date.now() - CHUNK_LIFETIME_MS) await rm(join(folder, name), { force: true });
    }
    prunedAt = Date.now();
  }
  return {
    get: (root) => readFile(join(folder, root)).catch(() => undefined),
    async put(root, bytes) {
      if (Date.now() - prunedAt > PRUNE_EVERY_MS) await prune();
      await writeFile(join(folder, root), bytes);
    },
    delete: async (roots) =>
      void (await Promise.all(roots.map((root) => rm(join(folder, root), { force: true })))),
  };
}
