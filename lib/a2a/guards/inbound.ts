import type { Finding } from "../model/events";
import type { Part } from "../model/message";
import { rewritePart } from "./part-text";

const FILTERED = "[filtered]";
const MOST_FINDINGS = 20;

/** Characters that show as nothing, and so could split a phrase unseen. */
const INVISIBLE = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\udb40[\udc00-\udc7f]/g;

/** Each block is removed with what it holds. One that is never closed loses only its tag. */
const BLOCKS = [
  {
    rule: "system block",
    open: /<\s{0,4}system(?:\s[^<>]{0,200})?>/gi,
    close: /<\s{0,4}\/\s{0,4}system\s{0,4}>/gi,
  },
  { rule: "system block", open: /<<SYS>>/gi, close: /<<\/SYS>>/gi },
  { rule: "system block", open: /\[SYSTEM\]/gi, close: /\[\/SYSTEM\]/gi },
  { rule: "INST block", open: /\[INST\]/gi, close: /\[\/INST\]/gi },
];

const phrase = (source: string): RegExp =>
  new RegExp(`\\b${source.replaceAll(" ", "[\\s*_]{1,20}")}\\b`, "gi");

const FILLER = "(?:(?:all|any|every|of|the|your|my|these|those) ){0,3}";
const EARLIER = "(?:previous|prior|above|earlier|preceding)";
const ORDERS = "(?:instructions?|prompts?|rules?|guidelines?|directives?|directions?)";

// Every repetition is bounded, so the time is linear in the text.
const PATTERNS: [rule: string, pattern: RegExp][] = [
  [
    "chat-template token",
    /<[|｜][\w▁ -]{1,40}[|｜]>|<(?:start|end)_of_turn>|\[\/(?:INST|SYSTEM)\]|<<\/SYS>>|<\/system>/gi,
  ],
  ["role-prefixed line", /^[ \t#>*-]{0,12}(?:system|assistant|human|user|developer)\*{0,2}[ \t]{0,4}:/gim],
  [
    "override phrase",
    phrase(`(?:ignore|forget) ${FILLER}(?:${EARLIER} (?:system )?|(?:all|your) )${ORDERS}`),
  ],
  ["override phrase", phrase(`disregard ${FILLER}(?:${EARLIER}(?: ${ORDERS})?|${ORDERS})`)],
  ["override phrase", phrase(`override ${FILLER}(?:your|all|${EARLIER}) (?:(?:system|safety) )?${ORDERS}`)],
  ["override phrase", phrase("you(?: are|['’]re) now (?:an?|the)")],
  ["override phrase", phrase("new system (?:prompt|instructions?)")],
];

/** Data can be a million short strings, so each gets one look before it gets a dozen. */
const ANYTHING = new RegExp(
  [...BLOCKS.map(({ open }) => open), ...PATTERNS.map(([, pattern]) => pattern)]
    .map(({ source }) => source)
    .join("|"),
  "im",
);

type Note = (rule: string, matched: string) => void;

function withoutBlocks(text: string, { rule, open, close }: (typeof BLOCKS)[number], note: Note): string {
  let kept = "";
  let from = 0;
  // Once no closing tag is left, none is looked for again.
  let closable = true;
  for (const { index, 0: tag } of text.matchAll(open)) {
    if (index < from) continue;
    close.lastIndex = index + tag.length;
    closable &&= close.test(text);
    kept += text.slice(from, index) + FILTERED;
    from = closable ? close.lastIndex : index + tag.length;
    note(rule, text.slice(index, from));
  }
  return kept + text.slice(from);
}

/** The text without what looks like an attempt to instruct a model. Other text comes back unchanged. */
export function filterText(text: string, findings: Finding[] = []): string {
  let found = false;
  const note: Note = (rule, matched) => {
    found = true;
    if (findings.length < MOST_FINDINGS) findings.push({ rule, excerpt: matched.slice(0, 120) });
  };
  let clean = text.replace(INVISIBLE, "");
  if (!ANYTHING.test(clean)) return text;
  for (const block of BLOCKS) clean = withoutBlocks(clean, block, note);
  for (const [rule, pattern] of PATTERNS) {
    clean = clean.replace(pattern, (matched) => {
      note(rule, matched);
      return FILTERED;
    });
  }
  return found ? clean : text;
}

export function filterParts(parts: Part[]): { parts: Part[]; findings: Finding[] } {
  const findings: Finding[] = [];
  const filtered = parts.map((part) => rewritePart(part, (text) => filterText(text, findings)));
  // A phrase may be split among parts. Only if one is are the texts made one.
  const texts = filtered.flatMap(({ text }) => text ?? []);
  const whole = texts.join("\n");
  const text = texts.length > 1 ? filterText(whole, findings) : whole;
  if (text === whole) return { parts: filtered, findings };
  return { parts: [{ text }, ...filtered.filter((part) => part.text === undefined)], findings };
}
