import { canonicalJson } from "@/lib/protocol/canonical";

/** A biome's rules are a JSON object. Plain words are kept as its `text`, so nobody has to write JSON. */
export function parseRules(typed: string): Record<string, unknown> {
  const text = typed.trim();
  if (!text.startsWith("{")) return text ? { text } : {};
  let rules: Record<string, unknown>;
  try {
    rules = JSON.parse(text);
  } catch (cause) {
    throw new Error(
      `The rules start like JSON, but are not valid JSON. ${cause instanceof Error ? cause.message : ""}`,
    );
  }
  // As they will be nested in the document, so that too deep a value is refused here.
  canonicalJson({ rules });
  return rules;
}

export function formatRules(rules: Record<string, unknown>): string {
  const { text, ...rest } = rules;
  if (Object.keys(rules).length === 0) return "";
  const isPlain = typeof text === "string" && Object.keys(rest).length === 0 && /^[^{\s](.*\S)?$/s.test(text);
  return isPlain ? text : JSON.stringify(rules, null, 2);
}
