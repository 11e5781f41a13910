import { readRecipientKey } from "@/lib/network/ens/records";
import { formatError } from "@/lib/network/errors";
import type { ChainClient } from "@/lib/network/network";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { parseName } from "@/lib/protocol/names";

const MAX_LIST_LENGTH = 300_000;

const SEPARATORS = /[\s,;|]+/;
const DECORATION = /^[-*•"'`“‘<([@]+|["'`”’>)\].]+$/g;
const COMMENT = /^\s*#.*/;
const NUMBERING = /^\s*\d+[.)]\s/;
/** Splits a line at its first colon or dash, capturing the text before, the mark and the text after. */
const TWO_PARTS = /^\s*(\S[^,;:]{0,300}?)(:(?=\s|$)|\s[-–—#]+\s)(.*)$/;
/** In `a: one thing, b: another`, the comma ends an entry. */
const NEXT_ENTRY = /[,;]\s*(?=[^\s,;:]+(?::|\s[-–—])\s)/;
/** A remark in brackets, as in `scout (finds things)`. */
const REMARK = /(?<=[^\s,;])\s\([^().]*\)/g;
const TITLE = /^(agents?|names?|members?|peers?|team|list|add|create|to)$/i;

const wordsIn = (text: string): string[] =>
  text
    .split(SEPARATORS)
    .map((word) => word.replace(DECORATION, ""))
    .filter((word) => word !== "");

/** `Members: a, b` is a title and a list. `scout: finds things` is a name and its description. */
function candidatesIn(line: string, labelsAllowed: boolean): string[] {
  const [, before = "", mark, after = ""] = TWO_PARTS.exec(line) ?? [];
  const [head, rest] = [wordsIn(before), wordsIn(after)];
  const [first = ""] = head;
  const isList = rest.length > 0 && rest.every((word) => word.includes("."));
  const mayBeName = first.includes(".") || (labelsAllowed && rest.length > 0 && !TITLE.test(first));
  if (head.length === 1 && mayBeName && !isList) {
    const more = after.split(/[,;]/).slice(1).map(wordsIn);
    return [first, ...more.filter((words) => words.length === 1 && words[0]?.includes(".")).flat()];
  }
  return mark === ":" ? rest : wordsIn(line);
}

function tryParseName(input: string): string | undefined {
  try {
    return parseName(input);
  } catch {
    return undefined;
  }
}

/**
 * Extracts ENS names from a pasted list, ignoring separators, bullets, quotes, blank lines, duplicates, a
 * title and descriptions. With `parent`, a bare label becomes a subname of it. Other words go in `invalid`.
 */
export function parseNameList(text: string, parent?: string): { names: string[]; invalid: string[] } {
  if (text.length > MAX_LIST_LENGTH)
    throw new LimitError("The list is over the limit of 300,000 characters.");
  const lines = text
    .split(/[\r\n]+/)
    .map((line) => line.replace(COMMENT, "").replace(NUMBERING, "").replace(REMARK, ""))
    .map((line) => line.split(NEXT_ENTRY).flatMap((entry) => candidatesIn(entry, parent !== undefined)))
    .filter((words) => words.length > 0);
  const hasName = (words: string[]) => words.some((word) => word.includes("."));
  // Skip a first line with no dotted name as a title, unless its words could be bare labels.
  const start = parent === undefined ? Number(lines.findIndex(hasName) > 0) : 0;

  const names = new Set<string>();
  const invalid = new Set<string>();
  for (const word of lines.slice(start).flat()) {
    const fullName = word.includes(".") ? word : parent && `${word}.${parent}`;
    const name = fullName && tryParseName(fullName);
    if (name) names.add(name);
    else invalid.add(word);
  }
  return { names: [...names], invalid: [...invalid] };
}

/** Returns the names in a pasted list that are agents, and an error message for each other entry. */
export async function checkNameList(
  chain: ChainClient,
  text: string,
): Promise<{ names: string[]; problems: string[] }> {
  const { names, invalid } = parseNameList(text);
  if (names.length > LIMITS.biomeMembers)
    throw new LimitError("The list is over the limit of 1,000 members.");
  const errors = await Promise.all(
    names.map((name) => readRecipientKey(chain, name).then(() => undefined, formatError)),
  );
  return {
    names: names.filter((_, index) => errors[index] === undefined),
    problems: [
      ...invalid.map((word) => `“${word.slice(0, 80)}” is not an ENS name.`),
      ...errors.filter((error) => error !== undefined),
    ],
  };
}
