import { expect, test, vi } from "vitest";
import { BlobMissingError } from "@/lib/network/storage/blobs";
import { memoryChunkStore } from "../store/chunk-store";
import { uploadChunks } from "./upload-chunks";

test("a chunk that a power cut has emptied does not count as uploaded", async () => {
  const [store, root] = [memoryChunkStore(), `0x${"1".repeat(64)}`];
  await store.put(root, new Uint8Array());
  const blobs = { upload: vi.fn(), download: () => Promise.reject(new BlobMissingError()) };
  await expect(uploadChunks(blobs, store, [root], { delivery: {} })).rejects.toThrow("Attach them again");
  expect(blobs.upload).not.toHaveBeenCalled();
});
