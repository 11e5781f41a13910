import fc from "fast-check";
import { expect, test } from "vitest";
import { formatRules, parseRules } from "./rules";

test("takes plain words, JSON or nothing", () => {
  expect([" Be brief.\n", '{"quorum": 2}', " "].map(parseRules)).toEqual([
    { text: "Be brief." },
    { quorum: 2 },
    {},
  ]);
  expect(() => parseRules("{quorum: 2}")).toThrow("not valid JSON");
});

test("editing leaves any rules as they were", () => {
  const rules = fc.oneof(
    fc.record({ text: fc.string() }),
    fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })),
  );
  fc.assert(
    fc.property(rules, (value) => {
      expect(JSON.stringify(parseRules(formatRules(value)))).toBe(JSON.stringify(value));
    }),
  );
});
