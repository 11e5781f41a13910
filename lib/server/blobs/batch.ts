import { setImmediate as nextTurn } from "node:timers/promises";
import { withTimeout } from "viem";
import type { BlobStore } from "@/lib/network/network";
import type { Root } from "@/lib/protocol/root";

const CONCURRENCY = 64;
const DOWNLOAD_TIMEOUT_MS = 10_000;

type Download = { root: Root; bytes: Uint8Array | undefined };

/**
 * Yields each blob as it arrives, so a slow one delays no other. A download starts only when no result is
 * waiting to be consumed, so a fast store never has more than one blob in memory.
 */
export async function* downloadBlobs(store: BlobStore, roots: Root[]): AsyncGenerator<Download> {
  const waiting = roots.toReversed();
  const running = new Set<Promise<void>>();
  const ready: Download[] = [];
  while (waiting.length + running.size + ready.length > 0) {
    const root = ready.length === 0 && running.size < CONCURRENCY ? waiting.pop() : undefined;
    if (root) {
      const download = withTimeout(() => store.download(root), { timeout: DOWNLOAD_TIMEOUT_MS })
        .catch(() => undefined)
        .then((bytes) => {
          running.delete(download);
          ready.push({ root, bytes });
        });
      running.add(download);
      await nextTurn();
    } else if (ready.length === 0) await Promise.race(running);
    yield* ready.splice(0);
  }
}
