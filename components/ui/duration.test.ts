import { expect, test } from "vitest";
import { formatDuration } from "./duration";

test.each([
  [-5, "0 ms"],
  [999.6, "1 s"],
  [1540, "1.5 s"],
  [59_600, "1 min"],
  [320_000, "5 min 20 s"],
  [3_599_600, "1 h"],
  [90_000_000, "1 d 1 h"],
])("%d ms is %s", (ms, shown) => {
  expect(formatDuration(ms)).toBe(shown);
});
