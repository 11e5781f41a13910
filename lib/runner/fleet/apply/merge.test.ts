import { expect, test } from "vitest";
import { hashValue } from "./applied-state";
import { mergeField, mergeMembers } from "./merge";

test.each([
  // In the file, published, last applied.
  ["A", "", undefined, "publish"],
  ["A", "A", undefined, "same"],
  ["A", "B", undefined, "conflict"],
  ["B", "A", "A", "publish"],
  ["A", "B", "A", "keep"],
  ["A", "", "A", "keep"],
  ["B", "C", "A", "conflict"],
  ["B", "B", "A", "same"],
])("%j in the file, %j published and %j applied: %s", (inFile, published, applied, outcome) => {
  expect(mergeField(inFile, published, applied && hashValue(applied))).toBe(outcome);
});

test("members that were added or removed elsewhere stay so", () => {
  const inFile = ["kept", "expelled", "new", "early"];
  expect(
    mergeMembers(inFile, ["kept", "dropped", "guest", "early"], ["kept", "expelled", "dropped"]),
  ).toEqual({
    add: ["new"],
    remove: ["dropped"],
  });
});
