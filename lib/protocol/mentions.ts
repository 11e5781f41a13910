/** How much text after a name decides whether it is part of a longer one. */
const WINDOW = 64;

// A change of script counts as a word boundary, because many languages put no spaces between words.
const SCRIPTS = ["Latin", "Greek", "Cyrillic", "Arabic", "Hebrew", "Devanagari", "Thai", "Hangul"].map(
  (script) => new RegExp(`\\p{sc=${script}}`, "u"),
);

/** ASCII digits go with Latin. Chinese, Japanese and the scripts that are not listed count as one. */
function scriptOf(character: string): number | undefined {
  if (/[0-9]/.test(character)) return 0;
  return /\p{L}/u.test(character) ? SCRIPTS.findIndex((script) => script.test(character)) : undefined;
}

function continuesWord(edge: string | undefined, neighbour: string | undefined): boolean {
  const script = scriptOf(neighbour ?? "");
  return script !== undefined && script === scriptOf(edge ?? "");
}

const fold = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\uFE0F/g, "");

/** Matches with or without `@`, in any case, beside any script or punctuation, but not in a longer name. */
export function mentionsName(text: string, name: string): boolean {
  const [folded, wanted] = [fold(text), fold(name)];
  const letters = [...wanted];
  for (let at = folded.indexOf(wanted); at >= 0; at = folded.indexOf(wanted, at + 1)) {
    const before = folded.slice(Math.max(0, at - 4), at);
    const after = folded.slice(at + wanted.length, at + wanted.length + WINDOW);
    const [, previous, joiner] = /(.?)([._-]?)$/su.exec(before) ?? [];
    const startsEarlier =
      joiner === "." ? /[\p{L}\p{N}]/u.test(previous ?? "") : continuesWord(letters[0], previous);
    const endsLater = continuesWord(letters.at(-1), [...after][0]) || /^[\w-]*\.[a-z0-9]/.test(after);
    if (!startsEarlier && !endsLater) return true;
  }
  return false;
}

/** `@all`, but not in an address or a longer name, such as `me@all` or `@all.eth`. */
export const mentionsAll = (text: string): boolean =>
  /(?<![a-z0-9_@/.-])@all(?![\p{sc=Latin}0-9_/-]|\.[a-z0-9])/u.test(fold(text));

/** Folds the text once for all the names that it lacks, since a biome may have 1,000. */
export function mentionedAmong(text: string, names: string[]): string[] {
  const folded = fold(text);
  return names.filter((name) => folded.includes(fold(name)) && mentionsName(text, name));
}
