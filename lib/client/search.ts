import { comparePositions } from "@/lib/network/logs";
import type { Conversation } from "./conversations";
import { remember } from "./remember";
import type { Message } from "./sync/items";

const fold = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Splits a search into words and double-quoted phrases, ignoring case and accents. */
export function termsOf(search: string): string[] {
  const terms = fold(search).match(/["“][^"”]+["”]|[^\s"“”]+/g) ?? [];
  return terms.map((term) => term.replace(/["“”]/g, "").trim().replace(/\s+/g, " ")).filter(Boolean);
}

const folded = new WeakMap<Message, string>();

/** Finds messages with every term in their text, sender, contact or thread. Newest first, deduplicated. */
export function searchMessages(conversations: Conversation[], search: string): Message[] {
  const terms = termsOf(search);
  if (terms.length === 0) return [];
  const found = new Map<string, Message>();
  for (const message of conversations.flatMap(({ messages }) => messages)) {
    const { text, peer, envelope, pointer } = message;
    const haystack = remember(folded, message, () =>
      fold(`${text} @${envelope.from} @${peer} #${envelope.thread ?? ""}`).replace(/\s+/g, " "),
    );
    if (terms.every((term) => haystack.includes(term))) remember(found, pointer.root, () => message);
  }
  return [...found.values()].sort((a, b) => comparePositions(b.pointer, a.pointer));
}

const MAX_MATCHES = 200;

/** The start and end offsets of the search terms in `text`, sorted and not overlapping. */
export function matchesIn(text: string, search: string): [from: number, to: number][] {
  const terms = termsOf(search);
  if (terms.length === 0) return [];
  // Normalising changes lengths, so map each normalised code unit back to its offset in `text`.
  const starts: number[] = [];
  let [haystack, at, afterSpace] = ["", 0, false];
  for (const character of text) {
    const isSpace = /\s/.test(character);
    const letter = character < "\u0080" ? character.toLowerCase() : fold(character);
    const units: string = isSpace ? (afterSpace ? "" : " ") : letter;
    for (let unit = 0; unit < units.length; unit++) starts.push(at);
    haystack += units;
    at += character.length;
    afterSpace = isSpace;
  }
  const found = terms.flatMap((term) => {
    const places: [number, number][] = [];
    let index = haystack.indexOf(term);
    while (index >= 0 && places.length < MAX_MATCHES) {
      places.push([starts[index] ?? 0, starts[index + term.length] ?? text.length]);
      index = haystack.indexOf(term, index + term.length);
    }
    return places;
  });
  let end = 0;
  return found
    .sort((a, b) => a[0] - b[0] || b[1] - a[1])
    .filter(([from, to]) => {
      if (from < end || from === to) return false;
      end = to;
      return true;
    });
}

const LEAD = 30;
const LENGTH = 200;

/** A one-line excerpt around the first match, as `[before, match, after]`. */
export function excerptOf(text: string, search: string): [string, string, string] {
  const line = text.replace(/\s+/g, " ").trim();
  const [from, to] = matchesIn(line, search)[0] ?? [0, 0];
  const before =
    from > LEAD ? `…${line.slice(from - LEAD, from).replace(/^\S*\s/, "")}` : line.slice(0, from);
  return [before, line.slice(from, to), line.slice(to, to + LENGTH)];
}
