import { LIMITS, LimitError } from "./limits";

/** JSON with keys sorted by UTF-16 code unit, no whitespace and no `undefined` members. */
export function canonicalJson(value: unknown): string {
  return serialize(value, 1);
}

function serialize(value: unknown, depth: number): string {
  if (value === null || typeof value !== "object") return JSON.stringify(value) ?? "null";
  if (depth > LIMITS.jsonDepth) {
    throw new LimitError(`The JSON is nested past the limit of ${LIMITS.jsonDepth} levels.`);
  }
  if (Array.isArray(value)) return `[${Array.from(value, (item) => serialize(item, depth + 1)).join(",")}]`;
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, member]) => `${JSON.stringify(key)}:${serialize(member, depth + 1)}`);
  return `{${members.join(",")}}`;
}

export const sameJson = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);
