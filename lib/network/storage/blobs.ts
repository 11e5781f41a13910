import { defineError, UnreadableDocumentError } from "@/lib/protocol/errors";
import { assertBlobSize } from "@/lib/protocol/limits";
import { computeRoot, type Root } from "@/lib/protocol/root";
import { TransientError } from "../errors";
import type { BlobStore } from "../network";

export async function downloadBlob(store: BlobStore, root: Root): Promise<Uint8Array> {
  const bytes = await store.download(root);
  assertMatchesRoot(bytes, root);
  return bytes;
}

/** A mismatch is the store's fault and not the sender's, so it is not an `InvalidDocumentError`. */
export function assertMatchesRoot(bytes: Uint8Array, root: Root): void {
  assertBlobSize(bytes);
  if (bytes.length === 0 || computeRoot(bytes) !== root.toLowerCase()) {
    throw new UnreadableDocumentError("Storage returned bytes that do not match the root.");
  }
}

export async function uploadBlob(store: BlobStore, bytes: Uint8Array): Promise<Root> {
  assertBlobSize(bytes);
  const root = computeRoot(bytes);
  if ((await store.upload(bytes)) !== root) throw new Error("Storage returned the wrong root for the blob.");
  return root;
}

export class BlobMissingError extends defineError("BlobMissingError", "BLOB_MISSING") {
  constructor() {
    super("Storage does not have it yet.");
  }
}

/** A failure of the storage network. The message has no secrets, so it may be shown to anyone. */
export class StorageError extends TransientError {
  override name = "StorageError";
  readonly timedOut: boolean;

  constructor(message: string, { timedOut = false } = {}) {
    super(message, { code: "STORAGE_FAILED" });
    this.timedOut = timedOut;
  }
}
