// Buffers a streamed text for redaction, so that the result is the same wherever its chunks are split.
import { EMAIL_LOOKBEHIND } from "./emails";
import { findPrivateKeys, unfinishedKeyStart } from "./private-keys";

/** What the outbound guard remembers between the chunks of a stream. */
export type StreamTail = {
  /** The end of the text, held back because it may be the start of a secret. */
  held: string;
  /** The end of the text already sent, unredacted. It may name a secret that is still to come. */
  before: string;
};

export const EMPTY_STREAM_TAIL: StreamTail = { held: "", before: "" };

const MAX_HELD_WORD_LENGTH = 16_384;

/** Only ASCII and Latin letters: other scripts may have no spaces to wait for, and hold no secrets. */
const isWordCharacter = (code: number): boolean =>
  (code > 0x20 && code < 0x7f) || (code >= 0xc0 && code < 0x250);

function wordStart(text: string, end: number): number {
  let start = end;
  while (start > 0 && isWordCharacter(text.charCodeAt(start - 1))) start--;
  return start;
}

/** The length of the start of `text` that can be sent without splitting a secret. */
function safeLength(text: string, before: string): number {
  const whole = before + text;
  let cut = wordStart(whole, unfinishedKeyStart(whole) ?? whole.length);
  // The last word may be the end of a private key.
  for (const { start, end } of findPrivateKeys(whole).reverse())
    if (start < cut && cut < end) cut = wordStart(whole, start);
  // Do not split a UTF-16 surrogate pair.
  if (cut === whole.length && /[\ud800-\udbff]/.test(whole.slice(-1))) cut--;
  if (whole.length - cut > 3 * MAX_HELD_WORD_LENGTH) {
    // Cut a very long word, such as minified JSON, after punctuation that no secret contains.
    const from = whole.length - 2 * MAX_HELD_WORD_LENGTH - MAX_HELD_WORD_LENGTH / 2;
    cut = from + whole.slice(from, from + MAX_HELD_WORD_LENGTH / 2).search(/[,;{}]/) + 1;
  }
  return Math.max(0, cut - before.length);
}

/** Whether the text ends in what could be a large part of a secret or of an email address. */
export function mayEndInSecret(text: string): boolean {
  const end = text.slice(safeLength(text, ""));
  return end.length >= 6 && /[\d@\s]|\w{16}/.test(end);
}

/**
 * Adds a chunk to a stream. `ready` is the text that can be redacted and sent now, with the previous tail's
 * `before` as its context. After the `last` chunk, nothing is held back.
 */
export function bufferChunk(
  { held, before }: StreamTail,
  chunk: string,
  { last }: { last: boolean },
): { ready: string; tail: StreamTail } {
  const text = held + chunk;
  const ready = last ? text : text.slice(0, safeLength(text, before));
  const sent = before + ready.slice(-2 * EMAIL_LOOKBEHIND);
  return { ready, tail: { held: text.slice(ready.length), before: sent.slice(-2 * EMAIL_LOOKBEHIND) } };
}
