import fc from "fast-check";
import { expect, test } from "vitest";
import { formatCharterRules, parseCharterRules } from "./charter-rules";

test("accepts plain text, JSON or nothing", () => {
  expect([" Be brief.\n", '{"quorum": 2}', " "].map(parseCharterRules)).toEqual([
    { text: "Be brief." },
    { quorum: 2 },
    {},
  ]);
  expect(() => parseCharterRules("{quorum: 2}")).toThrow("not valid JSON");
});

test("any rules survive a round trip through formatting and parsing", () => {
  const rules = fc.oneof(
    fc.record({ text: fc.string() }),
    fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })),
  );
  fc.assert(
    fc.property(rules, (value) => {
      expect(JSON.stringify(parseCharterRules(formatCharterRules(value)))).toBe(JSON.stringify(value));
    }),
  );
});

test.each(["12345678901234567890", "0.12345678901234567890123", "1e999", "1e-999", "[9007199254740993]"])(
  "refuses %s, which would be published as another number",
  (number) => {
    expect(() => parseCharterRules(`{"id": ${number}}`)).toThrow("cannot be stored exactly");
  },
);

test("accepts any notation of an exact number, and refuses a duplicate key", () => {
  const typed = '{"a": [1.50, 1E3, -0.0, 100], "b": "12345678901234567890", "c\\":": {"a": 1}}';
  expect(parseCharterRules(typed)).toEqual(JSON.parse(typed));
  expect(() => parseCharterRules('{"quorum": 2, "quorum": 3}')).toThrow("same key twice");
});
