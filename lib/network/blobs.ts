import { assertBlobFits } from "@/lib/protocol/limits";
import { type Root, rootOf } from "@/lib/protocol/root";
import { PassingError } from "./errors";
import type { BlobStore } from "./network";

export async function downloadBlob(store: BlobStore, root: Root): Promise<Uint8Array> {
  const bytes = await store.download(root);
  assertHasRoot(bytes, root);
  return bytes;
}

/** Wrong bytes are the store's fault and not the sender's, so the error is not a `Refusal`. */
export function assertHasRoot(bytes: Uint8Array, root: Root): void {
  assertBlobFits(bytes);
  if (bytes.length === 0 || rootOf(bytes) !== root.toLowerCase()) {
    throw new Error("Storage gave bytes that do not match the root.");
  }
}

export async function uploadBlob(store: BlobStore, bytes: Uint8Array): Promise<Root> {
  assertBlobFits(bytes);
  const root = rootOf(bytes);
  if ((await store.upload(bytes)) !== root) throw new Error("Storage filed the blob under the wrong root.");
  return root;
}

export class BlobMissingError extends Error {
  override name = "BlobMissingError";

  constructor() {
    super("Storage does not have it yet.");
  }
}

/** A fault of the storage network, in words that may be shown to anyone. */
export class StorageError extends PassingError {
  override name = "StorageError";
  readonly timedOut: boolean;

  constructor(message: string, { timedOut = false } = {}) {
    super(message);
    this.timedOut = timedOut;
  }
}
