import { statSync } from "node:fs";
import { sleep } from "@/lib/network/retry";

const POLL_MS = 500;

function fingerprintOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return "";
  }
}

/** Notices edits to a set of files. It polls, because editors replace files in ways that `fs.watch` misses. */
export class FileSet {
  readonly #seen = new Map<string, string>();

  /** Call it just before reading the file, so that an edit during the read is noticed. */
  readonly add = (path: string): void => {
    if (!this.#seen.has(path)) this.#seen.set(path, fingerprintOf(path));
  };

  /** Resolves once a file has changed and then stayed the same for a moment, or when `signal` aborts. */
  async changed(signal: AbortSignal): Promise<void> {
    const original = [...this.#seen.values()].join(" ");
    for (let previous = original; !signal.aborted; ) {
      await sleep(POLL_MS, signal);
      const current = [...this.#seen.keys()].map(fingerprintOf).join(" ");
      if (current !== original && current === previous) return;
      previous = current;
    }
  }
}
