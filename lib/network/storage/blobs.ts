import { defineError, UnreadableDocumentError } from "@/lib/protocol/errors";
import { assertBlobSize } from "@/lib/protocol/limits";
import { computeRootAsync, type Root } from "@/lib/protocol/root";
import { TransientError } from "../errors";
import type { BlobStore } from "../network";

export async function downloadBlob(
  store: BlobStore,
  root: Root,
  options?: { isLarge?: boolean },
): Promise<Uint8Array> {
  const bytes = await store.download(root, options);
  await assertMatchesRoot(bytes, root);
  return bytes;
}

/** A mismatch is the store's fault and not the sender's, so it is not an `InvalidDocumentError`. */
export async function assertMatchesRoot(bytes: Uint8Array, root: Root): Promise<void> {
  assertBlobSize(bytes);
  if (bytes.length === 0 || (await computeRootAsync(bytes)) !== root.toLowerCase()) {
    throw new UnreadableDocumentError("Storage returned bytes that do not match the root.");
  }
}

/** Pass `knownRoot` to save hashing the bytes again. */
export async function uploadBlob(
  store: BlobStore,
  bytes: Uint8Array,
  { knownRoot, signal }: { knownRoot?: Root; signal?: AbortSignal } = {},
): Promise<Root> {
  assertBlobSize(bytes);
  const root = knownRoot ?? (await computeRootAsync(bytes));
  if ((await store.upload(bytes, signal)) !== root)
    throw new Error("Storage returned the wrong root for the blob.");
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
