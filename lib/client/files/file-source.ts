import { readStream } from "@/lib/network/read-stream";
import { assertFileSize, mediaTypeField, type SealedFile } from "@/lib/protocol/file";

/** A file that is not read until it is wanted. A piece that `read` gives may be overwritten by the next. */
export type FileSource = {
  name: string;
  mediaType: string;
  /** Unknown for a link. */
  size?: number;
  read(signal?: AbortSignal): AsyncIterable<Uint8Array>;
  /** Set if it is in the blob store already, so that passing it on needs no upload. */
  sealed?: SealedFile;
  path?: string;
};

export function fileFromBytes(name: string, mediaType: string | undefined, bytes: Uint8Array): FileSource {
  return {
    name,
    mediaType: mediaTypeField.parse(mediaType),
    size: bytes.length,
    async *read() {
      yield bytes;
    },
  };
}

export const fileFromBlob = (file: File): FileSource => ({
  name: file.name,
  mediaType: mediaTypeField.parse(file.type),
  size: file.size,
  read: () => readStream(file.stream()),
});

/** Reads the first `maxBytes`, or the whole file. */
export async function readBytes(file: FileSource, maxBytes = Infinity): Promise<Uint8Array<ArrayBuffer>> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of file.read()) {
    pieces.push(new Uint8Array(piece.subarray(0, maxBytes - size)));
    size = Math.min(maxBytes, size + piece.length);
    assertFileSize(file.name, size);
    if (size === maxBytes) break;
  }
  const bytes = new Uint8Array(size);
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

type BlobOptions = { type?: string; signal?: AbortSignal; onProgress?(bytes: number): void };

/** A browser may keep a blob on disk, so a large file need not fit in the page's memory. */
export async function readBlob(
  file: FileSource,
  { type, signal, onProgress }: BlobOptions = {},
): Promise<Blob> {
  const pieces: Blob[] = [];
  let size = 0;
  for await (const piece of file.read(signal)) {
    signal?.throwIfAborted();
    pieces.push(new Blob([new Uint8Array(piece)]));
    size += piece.length;
    onProgress?.(size);
  }
  return new Blob(pieces, { type });
}

export type Chunk = { index: number; isLast: boolean; length: number };

/** Fills the start of `buffer` with each `size` bytes of a file in turn. An empty file has one empty chunk. */
export async function* readChunks(file: FileSource, buffer: Uint8Array, size: number): AsyncGenerator<Chunk> {
  let [index, length] = [0, 0];
  for await (const piece of file.read()) {
    assertFileSize(file.name, index * size + length + piece.length);
    for (let at = 0; at < piece.length; ) {
      if (length === size) {
        yield { index: index++, isLast: false, length };
        length = 0;
      }
      const part = piece.subarray(at, at + size - length);
      buffer.set(part, length);
      length += part.length;
      at += part.length;
    }
  }
  yield { index, isLast: true, length };
}
