import type { BlobStore } from "@/lib/network/network";
import { backoffDelay } from "@/lib/network/retry";
import { downloadBlob } from "@/lib/network/storage/blobs";
import { withTimeout } from "@/lib/network/timeout";
import type { Root } from "@/lib/protocol/root";
import type { SyncCache } from "../cache/cache";

const DOWNLOAD_TIMEOUT_MS = 20_000;

type Download = { bytes: Promise<Uint8Array>; attempts: number; retryAt: number };

let retryGeneration = 0;

/** Clears the back-off of all failed downloads, for example when the user presses Try again. */
export function retryMissingBlobs(): void {
  retryGeneration++;
}

/** Downloads the documents that records point to. Each is cached, and a failed download backs off. */
export function createDocumentLoader(store: BlobStore, cache: SyncCache): BlobStore["download"] {
  const downloads = new Map<Root, Download>();
  let seenGeneration = retryGeneration;

  async function fetchBlob(root: Root): Promise<Uint8Array> {
    const cached = await cache.loadBlob(root).catch(() => undefined);
    if (cached) return cached;
    const timedOut = new Error("Storage took too long to answer.");
    const bytes = await withTimeout(DOWNLOAD_TIMEOUT_MS, downloadBlob(store, root), timedOut);
    await cache.saveBlob(root, bytes).catch(() => {});
    return bytes;
  }

  return (root) => {
    if (seenGeneration !== retryGeneration) {
      seenGeneration = retryGeneration;
      for (const [each, { retryAt }] of downloads) if (Number.isFinite(retryAt)) downloads.delete(each);
    }
    const previous = downloads.get(root);
    if (previous && previous.retryAt > Date.now()) return previous.bytes;
    const attempts = previous ? previous.attempts + 1 : 0;
    const download = { bytes: fetchBlob(root), attempts, retryAt: Infinity };
    download.bytes.catch(() => Object.assign(download, { retryAt: Date.now() + backoffDelay(attempts) }));
    downloads.set(root, download);
    return download.bytes;
  };
}
