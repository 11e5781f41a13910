import type { Part } from "../model/message";
import { rewritePart } from "./part-text";

const REDACTED = "[redacted]";

// Each pattern starts only where a word does, or repeats a bounded number of times, so the time is linear.
const KEYS = [
  /[spr]k[-_][\w-]{16,}/,
  /(?:gh[pousr]|github_pat|hf|npm|gsk|hct)_[\w-]{20,}/,
  /(?:xox[a-z]|xapp|glpat|xai)-[\w-]{10,}/,
  /A[KS]IA[0-9A-Z]{16}/,
  /AIza[\w-]{30,}/,
  /\d{8,10}:[\w-]{35}(?![\w-])/,
];

const WORDS: [kind: string, pattern: RegExp][] = [
  // The second half keeps a name such as sk-telecom-research.eth whole.
  [
    "API key",
    new RegExp(
      `(?<![\\w-])(?:${KEYS.map(({ source }) => source).join("|")})((?:\\.[\\w-]{1,63}){0,4}\\.eth\\b)?`,
      "g",
    ),
  ],
  ["JWT", /(?<![\w-])eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*()/g],
  // A Git remote and an image such as logo@2x.png only look like one.
  [
    "email",
    /(?<![\w.%+-])(?!git@)[\w.%+-]{1,64}@(?!\dx\.)(?:[a-z\d-]{1,63}\.){1,8}(?:(eth\b(?!\.[a-z]))|[a-z]{2,24})/gi,
  ],
];

const PASSWORD = "pass(?:word|wd|phrase)|pwd";
const LABEL = `${PASSWORD}|secret|token|(?:api|access|secret|private)[_ -]?key`;
const GAP = "[ \\t]{0,8}";
const VALUE = `"[^"\\n]{0,256}"?|'[^'\\n]{0,256}'?|[^\\s"'&,;][^\\s"'&]{0,4095}`;

/** A label and as much of an assignment as follows it. One that is unfinished matches too, and has no value. */
const ASSIGNMENT = new RegExp(
  `(${LABEL})["']?${GAP}(?:([:=])${GAP}(${VALUE})?)?|\\bbearer${GAP}([\\w.~+/=-]{1,4096})?`,
  "gi",
);
/** The first word of a label that has two, at the end of a text. */
const HALF_A_LABEL = /(?:api|access|private) $/i;

const IS_LABEL = new RegExp(`(?:${LABEL})$`, "i");
const IS_PASSWORD = new RegExp(`^(?:${PASSWORD})$`, "i");
/** In this field a "token" is as often a coin, named by its address or its ENS name. */
const IS_PUBLIC = /^["']?(?:0x[\da-f]{40}|[\w.-]{1,255}\.eth)\W{0,4}$/i;
const looksRandom = (value: string): boolean => value.length >= 16 || (value.length >= 8 && /\d/.test(value));

function isSecret(label: string, sign: string, value: string): boolean {
  if (value.includes(REDACTED) || /^["']{1,2}$/.test(value)) return false;
  if (IS_PASSWORD.test(label)) return true;
  // After a colon it may be prose: "The secret: be kind."
  return !IS_PUBLIC.test(value) && (sign === "=" || /^["']/.test(value) || looksRandom(value));
}

/** The text without secrets or email addresses. The kind of each one is added to `kinds`. */
export function redact(text: string, kinds = new Set<string>()): string {
  function hide(kind: string): string {
    kinds.add(kind);
    return REDACTED;
  }
  let clean = text.replace(ASSIGNMENT, (matched, label = "", sign = "", value = "", bearer = "") => {
    if (looksRandom(bearer)) return matched.slice(0, -bearer.length) + hide("token");
    if (!value || !isSecret(label, sign, value)) return matched;
    // The quotes stay, so that JSON is still JSON.
    const quote = /^["']/.exec(value)?.[0] ?? "";
    return matched.slice(0, -value.length) + quote + hide("assigned secret") + quote;
  });
  for (const [kind, pattern] of WORDS)
    clean = clean.replace(pattern, (matched, ensName) => (ensName ? matched : hide(kind)));
  return clean;
}

export function redactPart(part: Part, kinds: Set<string>): Part {
  return rewritePart(part, (text, key = "") => {
    const label = IS_LABEL.exec(key.slice(-20))?.[0];
    if (!label || !text || !isSecret(label, "=", text)) return redact(text, kinds);
    kinds.add("assigned secret");
    return REDACTED;
  });
}

const LONGEST_HELD = 8192;

const isWordCharacter = (code: number): boolean => code > 0x20 && code < 0x7f;

function wordStart(text: string, end: number): number {
  let start = end;
  while (start > 0 && isWordCharacter(text.charCodeAt(start - 1))) start--;
  return start;
}

/**
 * How much of an unfinished text can be redacted and sent now. The rest may be the start of a secret, and
 * waits for the next chunk. Redacting piece by piece at these cuts gives the same as redacting the whole.
 */
export function safeLength(text: string): number {
  let cut = wordStart(text, text.length);
  if (HALF_A_LABEL.test(text.slice(Math.max(0, cut - 8), cut))) cut = wordStart(text, cut - 1);
  for (const { index, 0: matched } of [...text.matchAll(ASSIGNMENT)].reverse()) {
    if (index + matched.length < cut) break;
    if (index < cut) cut = wordStart(text, index);
  }
  // A chunk may end between the two halves of a character.
  if (cut === text.length && /[\ud800-\udbff]/.test(text.slice(-1))) cut--;
  if (text.length - cut <= LONGEST_HELD) return cut;
  // A very long word, such as minified JSON, is cut after punctuation that no secret has in it.
  const from = text.length - LONGEST_HELD / 2;
  return from + text.slice(from).search(/[,;{}]/) + 1;
}

/** Puts the text that was `held` before a chunk of parts. If more is to come, it holds back the chunk's own end. */
export function holdBack(
  held: string,
  chunk: Part[],
  { goesOn }: { goesOn: boolean },
): { parts: Part[]; held: string } {
  const [first, ...others] = chunk;
  const parts = !held
    ? chunk
    : first?.text === undefined
      ? [{ text: held }, ...chunk]
      : [{ ...first, text: held + first.text }, ...others];
  const last = parts.at(-1);
  if (!goesOn || last?.text === undefined) return { parts, held: "" };
  const cut = safeLength(last.text);
  return { parts: parts.with(-1, { ...last, text: last.text.slice(0, cut) }), held: last.text.slice(cut) };
}
