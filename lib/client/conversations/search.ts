import { comparePositions } from "@/lib/network/rpc/logs";
import { filesOf, textWithoutFiles } from "../requests/body";
import { getOrCreate } from "../store/get-or-create";
import type { InboxMessage } from "../sync/items";
import type { Conversation } from "./conversations";

const normalize = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Splits a search into words and double-quoted phrases, ignoring case and accents. */
export function parseSearchTerms(search: string): string[] {
  const terms = normalize(search).match(/["“][^"”]+["”]|[^\s"“”]+/g) ?? [];
  return terms.map((term) => term.replace(/["“”]/g, "").trim().replace(/\s+/g, " ")).filter(Boolean);
}

const normalized = new WeakMap<InboxMessage, string>();

export const searchableText = (message: InboxMessage): string =>
  [textWithoutFiles(message), ...filesOf(message).map(({ name }) => name)].join(" ");

/** Finds messages with every term in their text, files' names, sender, contact or thread. Newest first, deduplicated. */
export function searchMessages(conversations: Conversation[], search: string): InboxMessage[] {
  const terms = parseSearchTerms(search);
  if (terms.length === 0) return [];
  const found = new Map<string, InboxMessage>();
  for (const message of conversations.flatMap(({ messages }) => messages)) {
    const { peer, envelope, pointer } = message;
    const haystack = getOrCreate(normalized, message, () =>
      normalize(`${searchableText(message)} @${envelope.from} @${peer} #${envelope.thread ?? ""}`).replace(
        /\s+/g,
        " ",
      ),
    );
    if (terms.every((term) => haystack.includes(term))) getOrCreate(found, pointer.root, () => message);
  }
  return [...found.values()].sort((a, b) => comparePositions(b.pointer, a.pointer));
}

const MAX_MATCHES = 200;

/** The start and end offsets of the search terms in `text`, sorted and not overlapping. */
export function findSearchMatches(text: string, search: string): [from: number, to: number][] {
  const terms = parseSearchTerms(search);
  if (terms.length === 0) return [];
  // Normalising changes lengths, so map each normalised code unit back to its offset in `text`.
  const starts: number[] = [];
  let [haystack, at, afterSpace] = ["", 0, false];
  for (const character of text) {
    const isSpace = /\s/.test(character);
    const folded = character < "\u0080" ? character.toLowerCase() : normalize(character);
    const units: string = isSpace ? (afterSpace ? "" : " ") : folded;
    for (let unit = 0; unit < units.length; unit++) starts.push(at);
    haystack += units;
    at += character.length;
    afterSpace = isSpace;
  }
  const found = terms.flatMap((term) => {
    const matches: [number, number][] = [];
    let index = haystack.indexOf(term);
    while (index >= 0 && matches.length < MAX_MATCHES) {
      matches.push([starts[index] ?? 0, starts[index + term.length] ?? text.length]);
      index = haystack.indexOf(term, index + term.length);
    }
    return matches;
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

const EXCERPT_CHARS_BEFORE = 30;
const EXCERPT_CHARS_AFTER = 200;

/** A one-line excerpt around the first match, as `[before, match, after]`. */
export function getSearchExcerpt(text: string, search: string): [string, string, string] {
  const line = text.replace(/\s+/g, " ").trim();
  const [from, to] = findSearchMatches(line, search)[0] ?? [0, 0];
  const before =
    from > EXCERPT_CHARS_BEFORE
      ? `…${line.slice(from - EXCERPT_CHARS_BEFORE, from).replace(/^\S*\s/, "")}`
      : line.slice(0, from);
  return [before, line.slice(from, to), line.slice(to, to + EXCERPT_CHARS_AFTER)];
}
