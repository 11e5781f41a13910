import { readRecipientKey } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import type { Ledger } from "@/lib/network/network";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { tryNormalizeName } from "@/lib/protocol/names";

const LONGEST_LIST = 300_000;

const SEPARATORS = /[\s,;|]+/;
const DECORATION = /^[-*•"'`“‘<([@]+|["'`”’>)\].]+$/g;
const NUMBERING = /^\s*\d+[.)]\s/;

/**
 * The names in a list as people paste it: with any separators, bullets, quotes, blank lines, repeats and a
 * title. With `parent`, a bare label is a subname of it. What is not a name is given back, never dropped.
 */
export function parseNameList(text: string, parent?: string): { names: string[]; invalid: string[] } {
  if (text.length > LONGEST_LIST) throw new LimitError("The list is over the limit of 300,000 characters.");
  const lines = text
    .split(/[\r\n]+/)
    // "Members:" and "# Members" are headings wherever they stand.
    .map((line) => line.replace(/^\s*#.*|^[^,;]*:(?=\s|$)/, ""))
    .map((line) =>
      line
        .replace(NUMBERING, "")
        .split(SEPARATORS)
        .map((word) => word.replace(DECORATION, ""))
        .filter((word) => word !== ""),
    )
    .filter((words) => words.length > 0);
  const hasName = (words: string[]) => words.some((word) => word.includes("."));
  // Where labels are allowed, a first line of plain words cannot be told from them.
  const start = parent === undefined ? Number(lines.findIndex(hasName) > 0) : 0;

  const names = new Set<string>();
  const invalid = new Set<string>();
  for (const word of lines.slice(start).flat()) {
    const whole = word.includes(".") ? word : parent && `${word}.${parent}`;
    const name = whole && tryNormalizeName(whole);
    if (name) names.add(name);
    else invalid.add(word);
  }
  return { names: [...names], invalid: [...invalid] };
}

/** The agents in a pasted list, and a sentence on each entry that is not one. */
export async function checkNameList(
  ledger: Ledger,
  text: string,
): Promise<{ names: string[]; problems: string[] }> {
  const { names, invalid } = parseNameList(text);
  if (names.length > LIMITS.biomeMembers)
    throw new LimitError("The list is over the limit of 1,000 members.");
  const faults = await Promise.all(
    names.map((name) => readRecipientKey(ledger, name).then(() => undefined, explain)),
  );
  return {
    names: names.filter((_, index) => faults[index] === undefined),
    problems: [
      ...invalid.map((word) => `“${word.slice(0, 80)}” is not an ENS name.`),
      ...faults.filter((fault) => fault !== undefined),
    ],
  };
}
