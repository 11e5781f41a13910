import { withTimeout } from "viem";
import { downloadBlob } from "@/lib/network/blobs";
import type { BlobStore } from "@/lib/network/network";
import type { Root } from "@/lib/protocol/root";
import type { EntryCache } from "./sync/cache";
import { retryDelay } from "./sync/patience";

const DOWNLOAD_TIMEOUT_MS = 20_000;

type Download = { bytes: Promise<Uint8Array>; attempts: number; retryAt: number };

let lastRetry = 0;

/** Clears the back-off of all failed downloads, for example when the user presses Try again. */
export function retryMissingBlobs(): void {
  lastRetry++;
}

/** Downloads the documents that records point to. Each is cached, and a failed download backs off. */
export function pinnedBlobs(store: BlobStore, cache: EntryCache): (root: Root) => Promise<Uint8Array> {
  const downloads = new Map<Root, Download>();
  let seenRetry = lastRetry;

  async function fetchBlob(root: Root): Promise<Uint8Array> {
    const cached = await cache.loadBlob(root).catch(() => undefined);
    if (cached) return cached;
    const errorInstance = new Error("Storage took too long to answer.");
    const bytes = await withTimeout(() => downloadBlob(store, root), {
      timeout: DOWNLOAD_TIMEOUT_MS,
      errorInstance,
    });
    await cache.saveBlob(root, bytes).catch(() => {});
    return bytes;
  }

  return (root) => {
    if (seenRetry !== lastRetry) {
      seenRetry = lastRetry;
      for (const [each, { retryAt }] of downloads) if (Number.isFinite(retryAt)) downloads.delete(each);
    }
    const before = downloads.get(root);
    if (before && before.retryAt > Date.now()) return before.bytes;
    const download = {
      bytes: fetchBlob(root),
      attempts: before ? before.attempts + 1 : 0,
      retryAt: Number.POSITIVE_INFINITY,
    };
    download.bytes.catch(() =>
      Object.assign(download, { retryAt: Date.now() + retryDelay(download.attempts) }),
    );
    downloads.set(root, download);
    return download.bytes;
  };
}
