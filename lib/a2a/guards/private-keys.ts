// Credentials that span several words: PEM blocks and wallets' recovery phrases.

import { english } from "viem/accounts";
import { findAll } from "./find-all";
import { matchAt, mergeSpans, type TextSpan } from "./spans";

/** A 16,384-bit RSA key is under 13 KB. */
const MAX_PEM_LENGTH = 32_768;
/** A real key's base64 starts within this many characters of the BEGIN line, even after headers. */
const MAX_HEADER_LENGTH = 300;

const PEM_BEGIN = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const PEM_END = /-----END [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/y;
const UNFINISHED_BEGIN = /-----BEGIN [A-Z\d ]{0,50}-{0,4}$/;
const BASE64_LINE = /[a-zA-Z\d+/]{24}/;
/** Lines of base64, including lines inside a quoted string with escaped newlines. */
const BASE64_LINES = /(?:[a-zA-Z\d+/=]{24,}(?:[\s"',]|\\[rn]){0,20})*[a-zA-Z\d+/=]{24,}/y;

/** A key, or the possible start of one. It is `open` if the next chunk could extend it. */
type Candidate = { start: number; end?: number; open: boolean };

function pemBlocks(text: string): Candidate[] {
  return Array.from(findAll(text, PEM_BEGIN), ({ index: start, 0: opening }) => {
    const from = start + opening.length;
    const dashes = text.indexOf("-----", from);
    const body = text.slice(from, Math.min(dashes < 0 ? text.length : dashes, start + MAX_PEM_LENGTH));
    const firstLine = body.slice(0, MAX_HEADER_LENGTH).search(BASE64_LINE);
    const closing = matchAt(PEM_END, text, from + body.length);
    const undecided = firstLine >= 0 || body.length < MAX_HEADER_LENGTH;
    const open = !closing && undecided && text.length - from - body.length < 60;
    if (firstLine < 0) return { start, open };
    const rest = closing ? body + closing[0] : matchAt(BASE64_LINES, body, firstLine)?.[0];
    return { start, end: from + (closing ? 0 : firstLine) + (rest?.length ?? 0), open };
  });
}

const WORDLIST = new Set(english);
const PHRASE_LABEL = /(?:mnemonic|(?:seed|recovery)[_ -]?phrase)(?: is)?["'`*:= \t\n]{1,12}(?=[a-z])/gi;
const PHRASE_WORDS = /(?:[a-z]{3,8} ){0,23}[a-z]{0,8}/y;
const MIN_PHRASE_WORDS = 12;

/** Twelve or more words of the BIP-39 list, after a label that says what they are. */
function recoveryPhrases(text: string): Candidate[] {
  return Array.from(findAll(text, PHRASE_LABEL), ({ index, 0: label }) => {
    const start = index + label.length;
    const run = matchAt(PHRASE_WORDS, text, start)?.[0] ?? "";
    const words = run.split(" ");
    const firstUnlisted = words.findIndex((word) => !WORDLIST.has(word));
    const phrase = firstUnlisted < 0 ? words : words.slice(0, firstUnlisted);
    const open = start + run.length === text.length && phrase.length >= words.length - 1;
    // The phrases of test networks repeat one word.
    const real = phrase.length >= MIN_PHRASE_WORDS && new Set(phrase).size > 4;
    return { start, end: real ? start + phrase.join(" ").length : undefined, open };
  });
}

const spansOf = (candidates: Candidate[], kind: string): TextSpan[] =>
  candidates.flatMap(({ start, end }) => (end === undefined ? [] : { start, end, kind }));

/** Returns the matches sorted by position. */
export const findPrivateKeys = (text: string): TextSpan[] =>
  mergeSpans([
    ...spansOf(pemBlocks(text), "private key"),
    ...spansOf(recoveryPhrases(text), "recovery phrase"),
  ]);

/** The offset of a private key that the next chunk of the stream may continue, if there is one. */
export function unfinishedKeyStart(text: string): number | undefined {
  const open = [...pemBlocks(text), ...recoveryPhrases(text)].find((candidate) => candidate.open);
  const opening = UNFINISHED_BEGIN.exec(text.slice(-80))?.[0];
  return open?.start ?? (opening ? text.length - opening.length : undefined);
}
