/** Normalising a run of marks takes quadratic time, so a long run is broken up (UAX #15, stream-safe text). */
const LONG_RUN_OF_MARKS = /(?:\p{M}|\uff9e|\uff9f){30}/gu;

/** Control characters, broken surrogates, and the two ligatures that would each normalise to a whole phrase. */
const READ_AS_SPACE = /[\p{Cc}\p{Cs}\ufdfa\ufdfb]/gu;

/** Accents, and the optional vowels of Hebrew and Arabic. Indic and Thai vowels and kana's voicing make another word. */
const ACCENT = /(?=\p{M})(?!\u3099|\u309a)[\p{sc=Inherited}\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Cyrillic}]/gu;

/** Invisible characters, and Arabic's stretching stroke. */
const IGNORED = /\p{Default_Ignorable_Code_Point}|\u0640/gu;

/** The characters that Unicode does not decompose, as people type them on a plain keyboard. */
const PLAIN: Record<string, string> = {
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
const NOT_PLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

/** Text as a search compares it: with no case and no accents, and with single spaces. */
export function fold(text: string): string {
  const spaced = text.replace(READ_AS_SPACE, " ");
  const folded = /[^ -~]/.test(spaced) ? foldUnicode(spaced) : spaced.toLowerCase();
  return folded.replace(/\s+/g, " ").trim();
}

function foldUnicode(text: string): string {
  const bare = text.replace(LONG_RUN_OF_MARKS, "$& ").normalize("NFKD").replace(ACCENT, "");
  // By way of upper case, ß becomes ss, and a dotless i gets its dot.
  const caseless = bare.toLowerCase().toUpperCase().toLowerCase();
  return caseless
    .replace(NOT_PLAIN, (character) => PLAIN[character] ?? character)
    .normalize()
    .replace(IGNORED, "");
}

/** What a task must all contain to match: each typed word, and each phrase in double quotes. */
export function searchTerms(typed: string): string[] {
  const terms = [...fold(typed).matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase]) => (phrase ?? word).trim());
  return [...new Set(terms)].filter(Boolean);
}
