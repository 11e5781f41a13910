// Redacting a text that comes in chunks. The result is the same wherever the chunks end.
import { EMAIL_LOOKBEHIND } from "./emails";
import { findPrivateKeys, unfinishedKeyStart } from "./private-keys";

/** What a stream must remember between chunks. */
export type StreamTail = {
  /** The end of the text, which has not been sent since it may be the start of a secret. */
  held: string;
  /** The end of what has been sent, unredacted. It may name a secret that is still to come. */
  before: string;
};

export const NO_TAIL: StreamTail = { held: "", before: "" };

const MAX_HELD_WORD = 16_384;

/** Printable ASCII and Latin letters. Other scripts have no spaces to wait for, and no secret is written in them. */
const isWordCharacter = (code: number): boolean =>
  (code > 0x20 && code < 0x7f) || (code >= 0xc0 && code < 0x250);

function wordStart(text: string, end: number): number {
  let start = end;
  while (start > 0 && isWordCharacter(text.charCodeAt(start - 1))) start--;
  return start;
}

/** How much of `text` is sure not to end in the middle of a secret. */
function safeLength(text: string, before: string): number {
  const whole = before + text;
  let cut = wordStart(whole, unfinishedKeyStart(whole) ?? whole.length);
  // The last word may be the end of a private key.
  for (const { start, end } of findPrivateKeys(whole).reverse())
    if (start < cut && cut < end) cut = wordStart(whole, start);
  // A chunk may end between the two halves of a character.
  if (cut === whole.length && /[\ud800-\udbff]/.test(whole.slice(-1))) cut--;
  if (whole.length - cut > 3 * MAX_HELD_WORD) {
    // A very long word, such as minified JSON, is cut after punctuation that no secret has in it.
    const from = whole.length - 2 * MAX_HELD_WORD - MAX_HELD_WORD / 2;
    cut = from + whole.slice(from, from + MAX_HELD_WORD / 2).search(/[,;{}]/) + 1;
  }
  return Math.max(0, cut - before.length);
}

/** Whether the text ends in what could be a good part of a secret, or of an email address. */
export function mayEndInSecret(text: string): boolean {
  const end = text.slice(safeLength(text, ""));
  return end.length >= 6 && /[\d@\s]|\w{16}/.test(end);
}

/**
 * Adds a chunk to a stream. `ready` can be redacted now, with the old tail's `before` as its context. After the
 * `last` chunk, nothing is held.
 */
export function takeChunk(
  { held, before }: StreamTail,
  chunk: string,
  { last }: { last: boolean },
): { ready: string; tail: StreamTail } {
  const text = held + chunk;
  const ready = last ? text : text.slice(0, safeLength(text, before));
  const sent = before + ready.slice(-2 * EMAIL_LOOKBEHIND);
  return { ready, tail: { held: text.slice(ready.length), before: sent.slice(-2 * EMAIL_LOOKBEHIND) } };
}
