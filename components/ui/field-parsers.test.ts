import { expect, test } from "vitest";
import { countInputSchema, firstErrorMessage, parseTagList, secondsInputSchema } from "./field-parsers";

test.each([
  ["90", 90],
  [" 90 S ", 90],
  ["1.5 Minutes", 90],
  ["1h", 3600],
  ["", null],
])("parses the reply window %j", (typed, seconds) => {
  expect(secondsInputSchema.parse(typed)).toBe(seconds);
});

test("refuses an ambiguous reply window", () => {
  expect(firstErrorMessage(secondsInputSchema.safeParse("1,500"))).toBe(
    "Expected a time such as 90, 90 s or 5 min.",
  );
});

test("tags may be typed with any separator", () => {
  expect(parseTagList(" #search; web ,, search")).toEqual(["search", "web"]);
});

test.each([
  [["200000", " 200,000 ", "200 000", "200.000", "200k", "0.2 M", "0,2m"], 200_000],
  [["", " "], undefined],
])("each of the counts %j is %s", (inputs, count) => {
  expect(inputs.map((input) => countInputSchema.parse(input))).toEqual(inputs.map(() => count));
});

test.each(["1.5", "-3", "lots", "1,500k", "1e3"])("the count %s is refused", (input) => {
  expect(countInputSchema.safeParse(input).error.issues[0].message).toContain("whole number");
});
