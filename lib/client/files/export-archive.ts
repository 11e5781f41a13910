import { Zip, ZipPassThrough } from "fflate";
import { formatError } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import { toSafeFileName, withCopyNumber } from "@/lib/protocol/file-name";
import { LimitError } from "@/lib/protocol/limits";
import { toUtf8 } from "@/lib/protocol/text";
import { type Transcript, transcriptToJson, transcriptToMarkdown } from "../history/transcript";
import { filesOf } from "../requests/body";
import type { InboxMessage } from "../sync/items";
import { readBytes } from "./file-source";
import { openSealedFile } from "./sealed-files";

/** A plain ZIP holds at most 4 GiB and 65,535 files. */
const MAX_BYTES = 2 * 2 ** 30;
const MAX_FILES = 60_000;

type Options = { signal?: AbortSignal; onProgress?(done: number, total: number): void };

/** Packs a transcript and its messages' files. A file that cannot be opened is left out, and named in `problems`. */
export async function exportArchive(
  blobs: BlobStore,
  transcript: Transcript,
  messages: InboxMessage[],
  { signal, onProgress }: Options = {},
): Promise<{ archive: Blob; problems: string[] }> {
  const files = messages.flatMap((message) =>
    filesOf(message).map((file) => ({ file, root: message.pointer.root })),
  );
  const total = files.reduce((sum, { file }) => sum + file.size, 0);
  if (total > MAX_BYTES || files.length > MAX_FILES)
    throw new LimitError("The files are over the limit of 2 GiB for an export. Export one thread at a time.");
  const pieces: Blob[] = [];
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    pieces.push(new Blob([piece as Uint8Array<ArrayBuffer>]));
  });
  const taken = new Set<string>();
  function add(path: string, bytes: Uint8Array): void {
    let number = 1;
    while (taken.has(withCopyNumber(path, number).normalize().toLowerCase())) number++;
    taken.add(withCopyNumber(path, number).normalize().toLowerCase());
    const entry = new ZipPassThrough(withCopyNumber(path, number));
    zip.add(entry);
    entry.push(bytes, true);
  }

  add("transcript.md", toUtf8(transcriptToMarkdown(transcript)));
  add("transcript.json", toUtf8(transcriptToJson(transcript)));
  const problems: string[] = [];
  let done = 0;
  for (const { file, root } of files) {
    signal?.throwIfAborted();
    await readBytes(openSealedFile(blobs, file)).then(
      (bytes) => add(`files/${root.slice(0, 10)}/${toSafeFileName(file.name)}`, bytes),
      (error: unknown) => problems.push(formatError(error)),
    );
    done += file.size;
    onProgress?.(done, total);
  }
  if (problems.length > 0) add("missing files.txt", toUtf8(problems.join("\n")));
  zip.end();
  return { archive: new Blob(pieces), problems };
}
