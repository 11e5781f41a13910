// A2A does not say whether consecutive texts are chunks of a stream or separate paragraphs, and servers send
// both. We infer it from the boundaries: chunks carry their own spaces or split words, and paragraphs do not.

const SENTENCE_END = /[.!?:…。！？：؟।]["'”’)\]*`」]*$|```$/;
const CONTINUATION = /^[\p{Ll}.,;:!?)\]}，。、]/u;
const BLOCK_START = /^(\p{Lu}|#+ |[-*•] |\d+[.)] |```|\*\*)/u;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const MAX_TOKEN_LENGTH = 16;
const MANY_TOKENS = 12;
/** When no boundary has a space, fewer short texts than this could as well be a list of values. */
const MANY_UNSPACED = 100;

type Boundary = "newline" | "space" | "paragraph" | "tight";

const isPhrase = (text: string): boolean =>
  /\S\s+\S/.test(text) || (text.length > 4 && UNSPACED_SCRIPT.test(text));

function boundaryBetween(before: string, after: string): Boundary {
  const [left, right] = [before.slice(-40), after.slice(0, 40)];
  if (/\n[ \t]*$/.test(left) || /^[ \t]*\r?\n/.test(right)) return "newline";
  if (/\s$/.test(left) || /^\s/.test(right)) return "space";
  if (CONTINUATION.test(right) || (/\d[.:]$/.test(left) && /^\d+(?![.)] )/.test(right))) return "tight";
  const ends = SENTENCE_END.test(left) && (isPhrase(left) || isPhrase(right) || SENTENCE_END.test(right));
  const starts = BLOCK_START.test(right) && isPhrase(right) && /[\p{L}\p{N})*]$/u.test(left);
  return ends || starts ? "paragraph" : "tight";
}

const boundariesOf = (texts: string[]): Boundary[] =>
  texts.slice(1).map((text, index) => boundaryBetween(texts[index] ?? "", text));

const count = (boundaries: Boundary[], wanted: Boundary): number =>
  boundaries.filter((boundary) => boundary === wanted).length;

const areParagraphs = (boundaries: Boundary[]): boolean =>
  count(boundaries, "paragraph") > 0 &&
  count(boundaries, "paragraph") >= count(boundaries, "space") + count(boundaries, "tight") / 2 + 0.5;

const joinAsParagraphs = (texts: string[], boundaries: Boundary[]): string =>
  texts
    .map((text, index) => (index > 0 && boundaries[index - 1] !== "newline" ? `\n\n${text}` : text))
    .join("");

/** Joins the text parts of one artifact or message: as chunks, unless they look like paragraphs. */
export function joinPartTexts(all: string[]): string {
  const texts = all.filter(Boolean);
  const boundaries = boundariesOf(texts);
  return areParagraphs(boundaries) ? joinAsParagraphs(texts, boundaries) : texts.join("");
}

/** Joins consecutive artifacts that share a name: as paragraphs, unless they look like chunks. */
export function joinArtifactTexts(all: string[]): string {
  const texts = all.filter(Boolean);
  const last = texts.at(-1) ?? "";
  // Some servers end a stream of chunks with the whole text.
  if (texts.length > 2 && texts.slice(0, -1).join("").trim() === last.trim()) return last;
  const boundaries = boundariesOf(texts);
  const tokens = texts.filter(({ length }) => length <= MAX_TOKEN_LENGTH);
  const areChunks =
    4 * count(boundaries, "space") >= Math.max(1, boundaries.length) ||
    (2 * tokens.length > texts.length &&
      texts.length >= (count(boundaries, "space") > 0 ? MANY_TOKENS : MANY_UNSPACED)) ||
    texts.every((text) => text.length <= 4 && !/^[\x20-\x7e]+$/.test(text)) ||
    (texts.every(isPhrase) && 2 * texts.filter((text) => CONTINUATION.test(text)).length > texts.length);
  return areChunks && !areParagraphs(boundaries) ? texts.join("") : joinAsParagraphs(texts, boundaries);
}
