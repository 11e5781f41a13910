import { base64 } from "@scure/base";
import { formatError } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import { BlobMissingError, downloadBlob } from "@/lib/network/storage/blobs";
import { systemClockAndRandom } from "@/lib/protocol/box";
import { defineError } from "@/lib/protocol/errors";
import {
  assertFileLimits,
  countChunks,
  FILE_CHUNK_BYTES,
  type SealedFile,
  TAG_BYTES,
} from "@/lib/protocol/file";
import { decryptChunk, encryptChunk } from "@/lib/protocol/file-cipher";
import { LIMITS } from "@/lib/protocol/limits";
import { computeRootAsync, type Root } from "@/lib/protocol/root";
import type { ChunkStore } from "../store/chunk-store";
import { type FileSource, readChunks } from "./file-source";

export class UnreadableFileError extends defineError("UnreadableFileError", "UNREADABLE_FILE") {}

/** `chunks` are the roots that the outbox must upload before the message goes out. */
export type SealedFiles = { files: SealedFile[]; chunks: Root[] };

type SealOptions = { signal?: AbortSignal; onProgress?(bytes: number): void };

/**
 * Encrypts files into the device's chunk store, each under a new key. A send that is resumed uploads these same
 * bytes, so a key is never used on a file that has changed since.
 */
export async function sealFiles(
  store: ChunkStore,
  sources: FileSource[],
  { signal, onProgress }: SealOptions = {},
): Promise<SealedFiles> {
  assertFileLimits(sources);
  const result: SealedFiles = { files: [], chunks: [] };
  const buffer = new Uint8Array(sources.every(({ sealed }) => sealed) ? 0 : FILE_CHUNK_BYTES + TAG_BYTES);
  let done = 0;
  async function seal(source: FileSource): Promise<SealedFile> {
    const key = systemClockAndRandom.randomBytes(32);
    const file: SealedFile = {
      name: source.name,
      mediaType: source.mediaType,
      size: 0,
      key: base64.encode(key),
      chunks: [],
    };
    for await (const { length, ...position } of readChunks(source, buffer, FILE_CHUNK_BYTES)) {
      signal?.throwIfAborted();
      const bytes = encryptChunk(key, position, buffer, length);
      const root = await computeRootAsync(bytes);
      result.chunks.push(root);
      await store.put(root, bytes);
      file.chunks.push(root);
      file.size += length;
      done += length;
      onProgress?.(done);
    }
    return file;
  }
  try {
    for (const source of sources) result.files.push(source.sealed ?? (await seal(source)));
    return result;
  } catch (error) {
    await store.delete(result.chunks).catch(() => {});
    throw error;
  }
}

/** Downloads nothing until it is read. Each chunk is checked against its root, and then by its tag. */
export function openSealedFile(blobs: BlobStore, file: SealedFile): FileSource {
  const { name, mediaType, size, chunks } = file;
  const refuse = (why: string, cause?: unknown) =>
    new UnreadableFileError(`The file ${JSON.stringify(name)} cannot be opened. ${why}`, { cause });
  const download = (root: Root) =>
    downloadBlob(blobs, root, { isLarge: true }).catch((error: unknown) => {
      throw refuse(
        error instanceof BlobMissingError ? "Storage lacks a part of it." : formatError(error),
        error,
      );
    });
  async function* read(signal?: AbortSignal): AsyncGenerator<Uint8Array> {
    if (!file.key || size > LIMITS.fileBytes || chunks.length !== countChunks(size))
      throw refuse("Its description is not valid, or is over the limits.");
    const key = base64.decode(file.key);
    for (const [index, root] of chunks.entries()) {
      signal?.throwIfAborted();
      const length = Math.min(FILE_CHUNK_BYTES, size - index * FILE_CHUNK_BYTES);
      const bytes = decryptChunk(
        key,
        { index, isLast: index === chunks.length - 1 },
        await download(root),
        length,
      );
      if (!bytes) throw refuse("A part of it is altered, or out of place.");
      yield bytes;
    }
  }
  return { name, mediaType, size, read, sealed: file };
}

/** The same for the same files, so that a send which is run again is recognised. */
export async function fingerprintFiles(sources: FileSource[]): Promise<string[]> {
  const { checksum } = await import("@/lib/protocol/wasm-hashes");
  const prints: string[] = [];
  for (const { name, sealed, read } of sources)
    prints.push(`${name} ${sealed?.key ?? (await checksum(read()))}`);
  return prints;
}
