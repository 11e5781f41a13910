/** From this code point on, one character can be a word, as in Chinese, Japanese, Korean and emoji. */
const FIRST_WIDE_CHARACTER = 0x2e80;
const SPACE = 0x20;
/** Hashing bounds a long text's index size. A collision only adds a candidate, which is then verified. */
const HASH_BITS = 20;

const hash = (a: number, b: number, c: number): number =>
  Math.imul(Math.imul(Math.imul(a, 0x9e3779b1) ^ b, 0x85ebca6b) ^ c, 0xc2b2ae35) >>> (32 - HASH_BITS);

/**
 * Returns the index keys of a folded text: a hash of each trigram within a word, and of each wide character.
 * A text has every key of its substrings, so no word segmentation is needed. The keys are stored, so a change
 * here or in `foldText` needs a migration that empties the index.
 */
export function toSearchGrams(folded: string): number[] {
  const grams = new Set<number>();
  let [first, second] = [SPACE, SPACE];
  for (let index = 0; index < folded.length; index++) {
    const third = folded.charCodeAt(index);
    if (first > SPACE && second > SPACE && third > SPACE) grams.add(hash(first, second, third));
    if (third >= FIRST_WIDE_CHARACTER) grams.add(hash(third, 0, 0));
    first = second;
    second = third;
  }
  return [...grams];
}
