import fc from "fast-check";
import { expect, test } from "vitest";
import { getSearchExcerpt, searchMessages } from "./search";

const texts = ["Café at noon", "the LAUNCH\nplan is ready", "plan the launch", "a.*b"];
const messages = texts.map((text, block) => ({
  text,
  peer: "bob.eth",
  envelope: { from: "bob.eth", thread: block === 2 ? "ops" : undefined },
  pointer: { block, index: 0, root: text },
}));

test.each([
  ["  CAFE ", [0]],
  ["launch plan", [2, 1]],
  ['"launch plan"', [1]],
  ["“launch  plan”", [1]],
  ["#ops", [2]],
  ["@bob noon", [0]],
  [".*", [3]],
  ['" "', []],
])("a search for %s", (search, found) => {
  expect(searchMessages([{ messages }, { messages }], search)).toEqual(found.map((index) => messages[index]));
});

test("an excerpt marks the term as it was written", () => {
  expect(getSearchExcerpt("ﬁrst the Café, then", "cafe")).toEqual(["ﬁrst the ", "Café", ", then"]);
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.string({ unit: "grapheme" }), (before, after) => {
      expect(getSearchExcerpt(`${before} NeedleX ${after}`, "needlex")[1]).toBe("NeedleX");
    }),
  );
});
