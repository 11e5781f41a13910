import { type FileSource, fileFromBlob, fileFromBytes } from "@/lib/client/files/file-source";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import type { BlobStore } from "@/lib/network/network";
import { assertFileLimits } from "@/lib/protocol/file";
import { fileFromPath } from "./platform";
import type { Attachment } from "./types";

export async function toFileSources(blobs: BlobStore, attachments: Attachment[] = []): Promise<FileSource[]> {
  const sources = await Promise.all(
    attachments.map((each) => {
      if (typeof each === "string") return fileFromPath(each);
      if ("chunks" in each) return openSealedFile(blobs, each);
      return "data" in each ? fileFromBytes(each.name, each.mediaType, each.data) : fileFromBlob(each);
    }),
  );
  assertFileLimits(sources);
  return sources;
}
