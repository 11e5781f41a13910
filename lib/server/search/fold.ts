/** Normalizing a run of combining marks takes quadratic time, so long runs are split (UAX #15). */
const LONG_RUN_OF_MARKS = /(?:\p{M}|\uff9e|\uff9f){30}/gu;

/** Control characters, lone surrogates, and the two ligatures that each normalize to a whole phrase. */
const READ_AS_SPACE = /[\p{Cc}\p{Cs}\ufdfa\ufdfb]/gu;

/** Accents, and optional Hebrew and Arabic vowels. Indic and Thai vowels and kana voicing change a word. */
const ACCENT = /(?=\p{M})(?!\u3099|\u309a)[\p{sc=Inherited}\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Cyrillic}]/gu;

/** Invisible characters, and the Arabic tatweel (the stroke that stretches a word). */
const IGNORED = /\p{Default_Ignorable_Code_Point}|\u0640/gu;

/** The characters that Unicode does not decompose, as people type them on a plain keyboard. */
const ASCII_EQUIVALENTS: Record<string, string> = {
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  ħ: "h",
  ŧ: "t",
  þ: "th",
  ς: "σ",
  "‘": "'",
  "’": "'",
  "“": '"',
  "”": '"',
};
const HAS_ASCII_EQUIVALENT = new RegExp(`[${Object.keys(ASCII_EQUIVALENTS).join("")}]`, "g");

/** Normalizes text for search: folds case, strips accents and collapses whitespace. */
export function foldText(text: string): string {
  const spaced = text.replace(READ_AS_SPACE, " ");
  const folded = /[^ -~]/.test(spaced) ? foldUnicode(spaced) : spaced.toLowerCase();
  return folded.replace(/\s+/g, " ").trim();
}

function foldUnicode(text: string): string {
  const bare = text.replace(LONG_RUN_OF_MARKS, "$& ").normalize("NFKD").replace(ACCENT, "");
  // The round trip through upper case turns ß into ss, and a dotless i into i.
  const caseless = bare.toLowerCase().toUpperCase().toLowerCase();
  return caseless
    .replace(HAS_ASCII_EQUIVALENT, (character) => ASCII_EQUIVALENTS[character] ?? character)
    .normalize()
    .replace(IGNORED, "");
}

/** Splits a query into words and double-quoted phrases. A task must contain all of them to match. */
export function splitSearchQuery(query: string): string[] {
  const terms = [...foldText(query).matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase]) =>
    (phrase ?? word).trim(),
  );
  return [...new Set(terms)].filter(Boolean);
}
