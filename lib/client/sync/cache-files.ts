import { appendFileSync, createReadStream, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import writeFileAtomic from "write-file-atomic";
import type { Checkpoint, EntryCache } from "./cache";

/** One JSON Lines file a source. It is only appended to, so several processes can share it. */
export function fileCache(folder: string): EntryCache {
  const fileOf = (source: string) => join(folder, `${source}.jsonl`);
  return {
    loadBlob: async (root) => (existsSync(join(folder, root)) ? readFileSync(join(folder, root)) : undefined),
    async saveBlob(root, bytes) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(join(folder, root), Buffer.from(bytes), { fsync: false });
    },
    async load(source) {
      if (!existsSync(fileOf(source))) return undefined;
      const saves: (Checkpoint & { since: number | null })[] = [];
      for await (const line of createInterface(createReadStream(fileOf(source)))) {
        try {
          saves.push(JSON.parse(line));
        } catch {
          // A crash cut this save short. Its cursor went with it, so its blocks are read again.
        }
      }
      // The cursor moves only over saves that join up, since lines may have been lost under a running reader.
      let cursor: number | undefined;
      for (const { since, cursor: to } of saves) {
        if (since === null || (cursor !== undefined && since <= cursor)) cursor = Math.max(cursor ?? to, to);
      }
      return cursor === undefined ? undefined : { cursor, entries: saves.flatMap(({ entries }) => entries) };
    },
    async save(source, changes) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // One write, which starts on a line of its own even after one that was cut short.
      appendFileSync(fileOf(source), `\n${JSON.stringify(changes)}`);
    },
  };
}
