import { defineError } from "./errors";
import { toUtf8 } from "./text";

const MIB = 1024 * 1024;

export const LIMITS = {
  textBytes: MIB,
  blobBytes: 4 * MIB,
  /** The output of one worker turn. */
  outputBytes: 4 * MIB,
  fileBytes: 100 * MIB,
  filesPerMessage: 20,
  jsonDepth: 64,
  biomeMembers: 1000,
  manifestEntries: 100,
} as const;

export class LimitError extends defineError("LimitError", "TOO_LARGE") {}

export function assertTextSize(text: string): void {
  // A string's UTF-8 size is at least its length, so a huge text is rejected without encoding it.
  if (text.length > LIMITS.textBytes || toUtf8(text).length > LIMITS.textBytes) {
    throw new LimitError("The text is over the limit of 1 MiB. Send it in several parts.");
  }
}

export function assertBlobSize(bytes: Uint8Array): void {
  if (bytes.length > LIMITS.blobBytes) throw new LimitError("The blob is over the limit of 4 MiB.");
}
