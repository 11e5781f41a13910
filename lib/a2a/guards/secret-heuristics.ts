// Tells a generated secret from a word, an identifier or a placeholder.

/** Each letter, then the letters that follow it in 95% of the pairs in English words and identifiers. */
const LETTER_SUCCESSORS =
  "abcdfgiklmnprstuvwxy baceijlorsuy cacdehiklmorstu dabcdefilorstu eabcdefgilmnopqrstuvwxy fadefilorstu " +
  "gaeghilnorsu haeiort iabcdefglmnoprstvxz jaeosu kaeils lacdefilnopstuy mabdeilmopsuy nacdefgiklnopstuv " +
  "oabcdfgiklmnoprstuvw pacdehiloprstuy qu racdefgiklmnoprstuvy sacdefhiklmnoprstuy tacdefhilmnoprstuwy " +
  "uabcdefgilmnoprst vaeio waehinors xceipt ylmnpst zei";
const COMMON_PAIRS = new Set(
  LETTER_SUCCESSORS.split(" ").flatMap(([first, ...others]) => others.map((second) => `${first}${second}`)),
);

const PLACEHOLDER =
  /x{5}|\*{3}|\.{3}|…|0{12}|redacted|placeholder|change[_-]?me|(?:^|[\W_])(?:your|dummy|fake|sample)[_-]/i;

export const isPlaceholder = (value: string): boolean => PLACEHOLDER.test(value);

const isDigit = (character: string): boolean => character >= "0" && character <= "9";

/** Whether these two neighbours would be unusual in a word or in a camel-case name. */
function isOddPair(first: string, second: string): boolean {
  if (isDigit(first) || isDigit(second)) return true;
  return (first >= "a" && second < "a") || !COMMON_PAIRS.has(`${first}${second}`.toLowerCase());
}

/** In random base64 or hex about 70% of the pairs are odd, and in identifiers under 25%. */
const MIN_ODD_PAIR_RATIO = 0.38;

export function looksRandom(value: string): boolean {
  let pairs = 0;
  let odd = 0;
  for (const run of value.slice(0, 200).match(/[a-z\d]{2,}/gi) ?? []) {
    for (let index = 1; index < run.length; index++) {
      const [first, second] = [run.charAt(index - 1), run.charAt(index)];
      if (isDigit(first) && isDigit(second)) continue;
      pairs++;
      odd += Number(isOddPair(first, second));
    }
  }
  return pairs >= 5 && odd >= MIN_ODD_PAIR_RATIO * pairs;
}

/** A variable, a template, a path, a URL, an account or an ENS name. */
const REFERENCE =
  /^(?:[$%@][\w.:]+%?|[~.]{0,2}\/[\w.-]+(?:\/[\w.-]*)*|0x[\da-fA-F]{40}|[\w./-]+\.[a-z]{2,4})$|[$#]\{|\$\(|\{\{|%\(|^[<{[].*[>}\]]$|^[\w+]+:\/\/|^[A-Z]:\/|^(?:arn|env|urn):|\\/;

/** A secret can also begin with a slash or a dollar sign, but then the rest looks random. */
const isReference = (value: string): boolean =>
  REFERENCE.test(value) &&
  !(/^(?:\/[a-z\d/]{30,}|[$@][a-z\d]{10,})$/i.test(value) && looksRandom(value) && /\d/.test(value));

const MIN_KEY_LENGTH = 12;

/** Whether the value assigned to a key or token is a real secret, not a reference or a placeholder. */
export const isGeneratedSecret = (value: string): boolean =>
  value.length >= MIN_KEY_LENGTH && !isReference(value) && !isPlaceholder(value) && looksRandom(value);

/** A type, or a name in capitals, in snake case or in camel case. */
const IDENTIFIER =
  /^(?:[uU]?[iI]nt|bytes|base|sha|utf|float|string|argon|bcrypt)[\d_-]|^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^[a-z][a-z\d]*(?:_[a-z\d]+){2,}$|^[a-zA-Z]+\d+[A-Z][a-z]{3,}$|[a-z]Password/;

/** Example passwords, such as `mypassword123`, consist only of these. */
const STOCK_WORDS = /pass(?:word|wd)?|pwd|secret|test|example|foo|bar|hash|my|new|old|user|[\d_-]/gi;

/** A person's password is shorter than a key, and mixes letters with digits. An ordinary word is not one. */
export function isPassword(value: string): boolean {
  if (isGeneratedSecret(value)) return true;
  if (value.length < 7 || isReference(value) || isPlaceholder(value)) return false;
  const mixed = /\d/.test(value) && /[a-z].*[a-z]/i.test(value);
  const strong = /[!#$%&*@^]/.test(value) && /[A-Z]/.test(value);
  return mixed && (strong || (!IDENTIFIER.test(value) && value.replace(STOCK_WORDS, "").length > 2));
}
