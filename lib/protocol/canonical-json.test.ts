import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "./canonical-json";
import { vectors } from "./vectors.fixture";

const withUndefined = (value) => {
  if (value === null || typeof value !== "object") return value;
  if (value.$undefined) return undefined;
  if (Array.isArray(value)) return value.map(withUndefined);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withUndefined(member)]));
};

test.each(vectors.canonical.cases.filter(({ quirk }) => !quirk))(
  "writes $name",
  ({ inputJson, expected }) => {
    expect(canonicalJson(withUndefined(JSON.parse(inputJson)))).toBe(expected);
  },
);

test("writes valid JSON for a hole in an array, where the reference does not", () => {
  expect(canonicalJson([1, undefined, 2])).toBe("[1,null,2]");
});

test("is lossless and idempotent", () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 5, stringUnit: "binary" }), (value) => {
      const text = canonicalJson(value);
      expect(JSON.parse(text)).toEqual(JSON.parse(JSON.stringify(value)));
      expect(canonicalJson(JSON.parse(text))).toBe(text);
    }),
  );
});

test("accepts 64 levels and refuses 65", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(canonicalJson(JSON.parse(nested(64)))).toBe(nested(64));
  expect(() => canonicalJson(JSON.parse(nested(65)))).toThrow("64 levels");
});
