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

type WatchedFile = { fingerprint: string; matters(): boolean };

/** Notices edits to a set of files. It polls, because editors replace files in ways that `fs.watch` misses. */
export class FileSet {
  readonly #files = new Map<string, WatchedFile>();

  /** Call it just before reading the file, so that an edit during the read is noticed. `matters` can ignore an edit. */
  readonly add = (path: string, matters = () => true): void => {
    if (!this.#files.has(path)) this.#files.set(path, { fingerprint: fingerprintOf(path), matters });
  };

  /** Resolves once a file has changed and then all have been left alone for a moment, or after `timeoutMs`. */
  async changed(signal: AbortSignal, timeoutMs = Infinity): Promise<void> {
    const end = Date.now() + timeoutMs;
    for (let hasChanged = false; !signal.aborted && Date.now() < end; ) {
      await sleep(POLL_MS, signal);
      const edited = [...this.#files].filter(([path, file]) => {
        const before = file.fingerprint;
        file.fingerprint = fingerprintOf(path);
        return file.fingerprint !== before && file.matters();
      });
      if (hasChanged && edited.length === 0) return;
      hasChanged ||= edited.length > 0;
    }
  }
}
