// Converts between files and the parts of A2A messages.
import { base64 } from "@scure/base";
import { bytesToHex } from "viem";
import type { ApiClient } from "@/lib/api/client";
import type { FilePart } from "@/lib/api/peers";
import { taskFilesApi, UPLOAD_CHUNK_BYTES } from "@/lib/api/task-files";
import { formatError, isRetryable } from "@/lib/network/errors";
import { DEFAULT_BACKOFF, withRetry } from "@/lib/network/retry";
import { systemClockAndRandom } from "@/lib/protocol/box";
import { assertFileSize, mediaTypeField } from "@/lib/protocol/file";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { type FileSource, fileFromBytes, readBytes, readChunks } from "./file-source";
import { UnreadableFileError } from "./sealed-files";

const DATA_URL = /^data:([^;,]*)[^,]*;base64,/i;
/** As base64 in JSON, this much still fits in a request and in a turn's output. */
const MAX_INLINE_BYTES = 2 * 2 ** 20;

function decodeBase64(text: string): Uint8Array {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** Returns `undefined` for a part that is not a file's bytes. */
export function inlineFileOf({ raw, url, filename = "", mediaType }: FilePart): FileSource | undefined {
  const [prefix, inlineType] = DATA_URL.exec(url ?? "") ?? [];
  const encoded = prefix ? url?.slice(prefix.length) : raw;
  if (encoded === undefined) return undefined;
  const name = filename || "file";
  return {
    name,
    mediaType: mediaTypeField.parse(mediaType ?? inlineType),
    size: Math.floor((3 * encoded.replace(/[\s=]/g, "").length) / 4),
    read: () => fileFromBytes(name, undefined, decodeBase64(encoded)).read(),
  };
}

/** The files among a task's parts. The console fetches a link, when it is read. */
export function filesInParts(api: ApiClient, taskId: string, parts: FilePart[]): FileSource[] {
  const inline = parts.map(inlineFileOf);
  const links = parts.filter(({ url }, index) => url !== undefined && !inline[index]).length;
  return parts.flatMap(
    (part, index) =>
      inline[index] ??
      (part.url === undefined ? [] : linkedFile(api, taskId, { ...part, url: part.url }, links)),
  );
}

function linkedFile(
  api: ApiClient,
  id: string,
  { url, filename, mediaType, metadata }: FilePart & { url: string },
  linkCount: number,
): FileSource {
  const name =
    filename ||
    url
      .replace(/[?#].*/s, "")
      .split("/")
      .at(-1) ||
    "file";
  async function* read(signal?: AbortSignal): AsyncGenerator<Uint8Array> {
    // A small message could otherwise link to enough to fill the disk.
    if (linkCount > LIMITS.filesPerMessage)
      throw new LimitError(
        `${linkCount} links are over the limit of ${LIMITS.filesPerMessage} files for a message.`,
      );
    let size = 0;
    try {
      const response = await api(taskFilesApi.fetchLink, { id, body: { url }, streams: true, signal });
      for await (const piece of response.chunks()) {
        size += piece.length;
        assertFileSize(name, size);
        yield piece;
      }
    } catch (cause) {
      if (cause instanceof LimitError) throw cause;
      throw new UnreadableFileError(
        `The file ${JSON.stringify(name)} cannot be fetched. ${formatError(cause)}`,
        { cause },
      );
    }
  }
  const size = Number.isSafeInteger(metadata?.size) ? Number(metadata?.size) : undefined;
  return { name, mediaType: mediaTypeField.parse(mediaType), size, read };
}

type PartWriterOptions = {
  agent: string;
  /** The inbound task whose result the files are. */
  task?: string;
  /** The largest single file that goes inline. */
  maxInline?: number;
  signal?: AbortSignal;
  onProgress?(bytes: number): void;
};

/** Returns a function that makes a part of a file: its bytes while there is room, and otherwise a link at the console. */
export function createPartWriter(
  api: ApiClient,
  options: PartWriterOptions,
): (file: FileSource) => Promise<FilePart> {
  const { agent, task, maxInline = MAX_INLINE_BYTES, signal, onProgress } = options;
  let [room, done] = [MAX_INLINE_BYTES, 0];
  return async (file) => {
    const { name: filename, mediaType } = file;
    const allowed = Math.min(room, maxInline);
    // A link's size is only its sender's claim.
    const start = (file.size ?? Infinity) <= allowed ? await readBytes(file, allowed + 1) : undefined;
    if (start && start.length <= allowed) {
      room -= start.length;
      return { raw: base64.encode(start), filename, mediaType };
    }
    const id = bytesToHex(systemClockAndRandom.randomBytes(32)).slice(2);
    const buffer = new Uint8Array(UPLOAD_CHUNK_BYTES);
    let [url, size] = ["", 0];
    for await (const { index, length } of readChunks(file, buffer, UPLOAD_CHUNK_BYTES)) {
      const request = {
        name: agent,
        id,
        query: { index, task, mediaType },
        bytes: buffer.subarray(0, length),
        signal,
      };
      const retry = { backoff: DEFAULT_BACKOFF, retryCount: 8, shouldRetry: isRetryable, signal };
      ({ url } = await withRetry(() => api(taskFilesApi.upload, request), retry));
      size += length;
      done += length;
      onProgress?.(done);
    }
    return { url, filename, mediaType, metadata: { size } };
  };
}

export async function toFileParts(
  api: ApiClient,
  files: FileSource[],
  options: PartWriterOptions,
): Promise<FilePart[]> {
  const toPart = createPartWriter(api, options);
  const parts: FilePart[] = [];
  for (const file of files) parts.push(await toPart(file));
  return parts;
}
