import pLimit from "p-limit";
import type { BlobStore } from "@/lib/network/network";
import { downloadBlob, uploadBlob } from "@/lib/network/storage/blobs";
import { SendError } from "@/lib/protocol/errors";
import type { Root } from "@/lib/protocol/root";
import type { ChunkStore } from "../store/chunk-store";
import type { DeliveryJob } from "./outgoing-message";

const CONCURRENCY = 2;
/** What the chunk store holds in place of a chunk that has been uploaded. No chunk is this short. */
const UPLOADED = Uint8Array.of(1);

/** Uploads the chunks of a message's files, and goes on where an earlier attempt stopped. */
export async function uploadChunks(
  blobs: BlobStore,
  store: ChunkStore,
  roots: Root[],
  job: DeliveryJob,
): Promise<void> {
  // An earlier attempt may have been cut off between an upload and its mark.
  let uncertain = job.delivery.chunksUploaded === undefined ? 0 : CONCURRENCY;
  let done = 0;
  function report(): void {
    job.delivery = { ...job.delivery, chunksUploaded: done };
    job.onProgress?.();
  }
  async function upload(root: Root): Promise<void> {
    job.signal?.throwIfAborted();
    const stored = await store.get(root);
    // A power cut can leave a chunk's file empty.
    const bytes = stored?.length ? stored : undefined;
    if (bytes?.length !== UPLOADED.length) {
      const isInDoubt = !bytes || uncertain-- > 0;
      const isStored =
        isInDoubt && (await downloadBlob(blobs, root, { isLarge: true }).catch(() => undefined));
      if (!isStored && !bytes)
        throw new SendError(
          "CANNOT_SAVE",
          "This device no longer has the message's files. Attach them again.",
        );
      if (!isStored && bytes) await uploadBlob(blobs, bytes, { knownRoot: root, signal: job.signal });
      await store.put(root, UPLOADED);
    }
    done++;
    report();
  }
  report();
  await job.save?.();
  let failure: { error: unknown } | undefined;
  await pLimit(CONCURRENCY).map(roots, async (root) => {
    if (failure) return;
    await upload(root).catch((error: unknown) => {
      failure ??= { error };
    });
  });
  if (failure) throw failure.error;
}
