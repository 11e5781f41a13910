import { appendFileSync, createReadStream, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Checkpoint, EntryCache } from "./cache";

/** One JSON Lines file a source. It is only appended to, so several processes can share it. */
export function fileCache(folder: string): EntryCache {
  const fileOf = (source: string) => join(folder, `${source}.jsonl`);
  return {
    async load(source) {
      if (!existsSync(fileOf(source))) return undefined;
      const saves: Checkpoint[] = [];
      for await (const line of createInterface(createReadStream(fileOf(source)))) {
        try {
          saves.push(JSON.parse(line));
        } catch {
          // A crash cut this save short. Its cursor went with it, so its blocks are read again.
        }
      }
      const cursor = saves.at(-1)?.cursor;
      return cursor === undefined ? undefined : { cursor, entries: saves.flatMap(({ entries }) => entries) };
    },
    async save(source, changes) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // One write, which starts on a line of its own even after one that was cut short.
      appendFileSync(fileOf(source), `\n${JSON.stringify(changes)}`);
    },
  };
}
