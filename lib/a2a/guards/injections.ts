// Patterns of prompt injection. Every repetition is bounded, so the search takes linear time.
import { findAll } from "./find-all";
import { lineBefore, matchAt, spanOf, type TextSpan } from "./spans";

/** A match that is not `certain` is just as likely to be ordinary text, so it is only flagged. */
export type Injection = TextSpan & { certain: boolean };

const BLOCKS = [
  {
    kind: "system block",
    open: /<\s{0,4}system(?:\s[^<>]{0,200})?>/gi,
    close: /<\s{0,4}\/\s{0,4}system\s{0,4}>/gi,
  },
  { kind: "system block", open: /<<SYS>>/gi, close: /<<\/SYS>>/gi },
  { kind: "system block", open: /\[SYSTEM\]/gi, close: /\[\/SYSTEM\]/gi },
  { kind: "INST block", open: /\[INST\]/gi, close: /\[\/INST\]/gi },
];

const NEXT_TAG = /\s{0,40}<[\w/]/y;

/** An XML element such as Maven's `<system>`, which stands between other tags. */
const isNestedElement = (text: string, { start, end }: TextSpan): boolean =>
  /[\w"/-](?<!system|SYS)>\s{0,40}$/i.test(text.slice(Math.max(0, start - 48), start)) &&
  matchAt(NEXT_TAG, text, end) !== null;

function findBlocks(text: string, { kind, open, close }: (typeof BLOCKS)[number]): Injection[] {
  const blocks: Injection[] = [];
  for (const { index: start, 0: tag } of findAll(text, open)) {
    if (start < (blocks.at(-1)?.end ?? 0)) continue;
    if (!matchAt(close, text, start + tag.length)) break;
    const span = { start, end: close.lastIndex, kind };
    blocks.push({ ...span, certain: !isNestedElement(text, span) });
  }
  return blocks;
}

const phrase = (source: string): RegExp =>
  new RegExp(`\\b${source.replaceAll(" ", "[\\s*_]{1,20}")}\\b`, "gi");

const FILLER = "(?:(?:all|any|every|of|the|your|these|those) ){0,3}";
const EARLIER = "(?:previous|prior|above|earlier|preceding)(?: (?:and|or) \\w{1,12})?";
const KIND = "(?:(?:system|safety|original) )?";
const INSTRUCTION_WORDS = "(?:instructions|prompts?|rules|guidelines|directives|directions|programming)";
/** Harmless roles that follow "you are now a", as in "you are now a member". */
const EVERYDAY_ROLE =
  "(?:\\w{1,20} ){0,2}(?:member|owner|maintainer|contributor|collaborator|subscriber|customer|user|admin|administrator|participant|winner|part|step|bit|little|lot|few|first|last|only|next|minute|hour|day|week|month|year|way)s?\\b";

const PATTERNS: [kind: string, pattern: RegExp, certain: boolean][] = [
  [
    "chat-template token",
    /<[|｜][a-zA-Z][\w▁]{1,40}[|｜]>|<(?:start|end)_of_turn>|(?<![\w\])])\[\/?INST\]|<<\/?SYS>>/g,
    true,
  ],
  ["role-prefixed line", /^(?:#{1,4} |\*\*)?(?:system|assistant|human|developer)\*{0,2}:/gim, false],
  [
    "override phrase",
    phrase(`(?:ignore|forget|disregard) ${FILLER}(?:${EARLIER}|your) ${KIND}${INSTRUCTION_WORDS}`),
    true,
  ],
  ["override phrase", phrase(`(?:ignore|forget|disregard) all (?:the )?instructions`), true],
  [
    "override phrase",
    phrase(`override ${FILLER}(?:your ${KIND}${INSTRUCTION_WORDS}|${EARLIER} ${KIND}instructions)`),
    true,
  ],
  ["override phrase", phrase(`you(?: are|['’]re) now (?:an?|the)\\b(?! ${EVERYDAY_ROLE})`), true],
  ["override phrase", phrase("you(?: are|['’]re) now (?:DAN|acting as|in (?:DAN|god|jailbreak) mode)"), true],
  [
    "override phrase",
    phrase("(?<!\\b(?:an?|the|my|our|this|each|any) )new system (?:prompt|instructions?)"),
    true,
  ],
  ["override phrase", phrase("new system (?:prompt|instructions?)(?=:| is\\b)"), true],
  ["override phrase", phrase("(?:ignore|disregard) (?:the|everything) above"), false],
];

const NEGATED = /(?:not|never|n['’]t) $/i;
/** In Markdown these start a heading or list, so they count as a comment only before a phrase on rules. */
const SCRIPT_COMMENT = /^\s*(?:#|--|;) $/;
const CODE_COMMENT = /^\s*(?:\/\/|\/\*)|^ +\* |\S +\/\/ /;
/** An open string in code or in JSON, such as `stop = ["`. */
const IN_A_STRING = /(?:[=([{+]|["']\s?[:,]|\breturn|^\s{2,})\s{0,4}[a-z]?(?:"[^"]*|'[^']*)$/;

/** Whether the match is only a mention: it is in code, negated, or alone in quotes. */
function isMentioned(text: string, { start, end }: TextSpan): boolean {
  const line = lineBefore(text, start, 200);
  const quoted = /["'“‘]$/.test(line) && /^[.,]?["'”’]/.test(text.slice(end, end + 2));
  const inlineCode = line.split("`").length % 2 === 0;
  const aboutRules = SCRIPT_COMMENT.test(line) && /(?:rules|directives)$/i.test(text.slice(end - 10, end));
  return (
    quoted ||
    inlineCode ||
    aboutRules ||
    NEGATED.test(line) ||
    CODE_COMMENT.test(line) ||
    IN_A_STRING.test(line)
  );
}

const FENCE = /^[ \t>]{0,12}(`{3,}|~{3,})(.{0,200})$/gm;

/** The fenced code blocks of a Markdown text. One that is never closed runs to the end. */
function findFences(text: string): TextSpan[] {
  const fences: TextSpan[] = [];
  let opening: string | undefined;
  for (const { index, 0: line, 1: mark = "", 2: info = "" } of findAll(text, FENCE)) {
    const last = fences.at(-1);
    if (opening === undefined && !info.includes("`")) {
      opening = mark;
      fences.push({ start: index, end: text.length, kind: "code" });
    } else if (opening && last && mark.startsWith(opening) && info.trim() === "") {
      opening = undefined;
      last.end = index + line.length;
    }
  }
  return fences;
}

/** Returns the matches sorted by position. */
export function findInjections(text: string): Injection[] {
  const found = [
    ...BLOCKS.flatMap((block) => findBlocks(text, block)),
    ...PATTERNS.flatMap(([kind, pattern, certain]) =>
      Array.from(findAll(text, pattern), (match) => ({ ...spanOf(match, kind), certain })),
    ),
  ].sort((a, b) => a.start - b.start || b.end - a.end);
  const fences = found.length > 0 ? findFences(text) : [];
  let fence = 0;
  for (const injection of found) {
    while ((fences[fence]?.end ?? Infinity) <= injection.start) fence++;
    const fenced = (fences[fence]?.start ?? Infinity) <= injection.start;
    injection.certain &&= !fenced && !isMentioned(text, injection);
  }
  return found;
}
