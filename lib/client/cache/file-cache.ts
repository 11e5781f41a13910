import { appendFileSync, createReadStream, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import writeFileAtomic from "write-file-atomic";
import type { CachedSource, SyncCache } from "./cache";

/** One JSON Lines file per source, with an entry or a synced range on each line. Processes can share it. */
export function createFileCache(folder: string): SyncCache {
  const fileOf = (source: string) => join(folder, `${source}.jsonl`);
  return {
    loadBlob: async (root) => (existsSync(join(folder, root)) ? readFileSync(join(folder, root)) : undefined),
    async saveBlob(root, bytes) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(join(folder, root), Buffer.from(bytes), { fsync: false });
    },
    async load(source) {
      const cached: CachedSource = { stretches: [], entries: [] };
      if (!existsSync(fileOf(source))) return cached;
      for await (const line of createInterface(createReadStream(fileOf(source)))) {
        try {
          const record = JSON.parse(line);
          if (record.pointer) cached.entries.push(record);
          if (record.pointers) cached.stretches.push(record);
        } catch {
          // A crash truncated this line. Its content will be read from the network again.
        }
      }
      return cached;
    },
    async save(source, { entries, stretches }, options) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // A single write. The leading newline separates it from a previous line that was truncated.
      const lines = [...entries, ...stretches].map((record) => `\n${JSON.stringify(record)}`).join("");
      if (options?.replace) writeFileAtomic.sync(fileOf(source), lines, { fsync: false });
      else appendFileSync(fileOf(source), lines);
    },
  };
}
