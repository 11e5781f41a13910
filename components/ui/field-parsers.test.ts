import { expect, test } from "vitest";
import { firstErrorMessage, parseTagList, secondsInputSchema } from "./field-parsers";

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
