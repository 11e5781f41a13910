import { comparePositions } from "@/lib/network/logs";
import type { Conversation } from "./conversations";
import { remember } from "./remember";
import type { Message } from "./sync/items";

const fold = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Words, and phrases in double quotes. Letter case and accents do not count. */
export function termsOf(search: string): string[] {
  const terms = fold(search).match(/["“][^"”]+["”]|[^\s"“”]+/g) ?? [];
  return terms.map((term) => term.replace(/["“”]/g, "").trim().replace(/\s+/g, " ")).filter(Boolean);
}

const folded = new WeakMap<Message, string>();

/** The messages that have every term in their text, sender, peer or thread. Newest first, and a post once. */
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

const LEAD = 30;
const LENGTH = 200;

/** A line of `text` around the first term that it has: what comes before the term, the term, and the rest. */
export function excerptOf(text: string, search: string): [string, string, string] {
  const line = text.replace(/\s+/g, " ").trim();
  // Folding changes lengths, so each folded unit remembers where its character began.
  const starts: number[] = [];
  let [haystack, at] = ["", 0];
  for (const character of line) {
    const units = character < "\u0080" ? character.toLowerCase() : fold(character);
    for (let unit = 0; unit < units.length; unit++) starts.push(at);
    haystack += units;
    at += character.length;
  }
  const term = termsOf(search).find((each) => haystack.includes(each)) ?? "";
  const index = haystack.indexOf(term);
  const [from, to] = [starts[index] ?? 0, starts[index + term.length] ?? line.length];
  const before =
    from > LEAD ? `…${line.slice(from - LEAD, from).replace(/^\S*\s/, "")}` : line.slice(0, from);
  return [before, line.slice(from, to), line.slice(to, to + LENGTH)];
}
