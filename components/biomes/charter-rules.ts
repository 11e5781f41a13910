import { canonicalJson } from "@/lib/protocol/canonical-json";

/** A biome's rules are a JSON object. Plain text is stored as `{ text }`, so nobody has to write JSON. */
export function parseCharterRules(input: string): Record<string, unknown> {
  const text = input.trim();
  if (!text.startsWith("{")) return text ? { text } : {};
  let rules: Record<string, unknown>;
  try {
    rules = JSON.parse(text);
  } catch (cause) {
    throw new Error(
      `The rules start like JSON, but are not valid JSON. ${cause instanceof Error ? cause.message : ""}`,
    );
  }
  // Serialise the rules at their depth in the biome document, so that excessive nesting throws here.
  canonicalJson({ rules });
  assertNothingLost(text, rules);
  return rules;
}

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"(\s*:)?|(-?\d[\d.eE+-]*)/g;

/** Throws if `JSON.parse` lost data: it rounds numbers to doubles, and keeps only the last duplicate key. */
function assertNothingLost(text: string, rules: object): void {
  const tokens = [...text.matchAll(JSON_TOKEN)];
  const rounded = tokens.find(
    ([, , number]) => number && canonicalDecimal(number) !== canonicalDecimal(`${Number(number)}`),
  )?.[2];
  if (rounded)
    throw new Error(
      `The number ${rounded.slice(0, 40)} cannot be stored exactly. Put it in quotes, to keep it as text.`,
    );
  const countKeys = (found: RegExpExecArray[]) => found.filter(([, colon]) => colon).length;
  if (countKeys(tokens) !== countKeys([...JSON.stringify(rules).matchAll(JSON_TOKEN)]))
    throw new Error("The rules have the same key twice in one object. Remove or rename one of them.");
}

/** A canonical form of a number's magnitude, for comparing: its significant digits and their exponent. */
function canonicalDecimal(number: string): string {
  const [, whole = number, fraction = "", exponent = 0] =
    /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(number) ?? [];
  const digits = `${whole}${fraction}`.replace(/^0+/, "");
  const significant = digits.replace(/0+$/, "");
  return significant && `${significant}e${Number(exponent) - fraction.length + digits.length}`;
}

export function formatCharterRules(rules: Record<string, unknown>): string {
  const { text, ...rest } = rules;
  if (Object.keys(rules).length === 0) return "";
  const isPlain = typeof text === "string" && Object.keys(rest).length === 0 && /^[^{\s](.*\S)?$/s.test(text);
  return isPlain ? text : JSON.stringify(rules, null, 2);
}
