import { hexToBytes } from "viem";
import { expect, test } from "vitest";
import { computeRoot, stripZeroPadding } from "./root";
import { vectors } from "./vectors.fixture";

test.each(vectors.roots.cases)("matches 0G for $length bytes", ({ length, root, mixedRoot }) => {
  const bytes = (byteAt) => Uint8Array.from({ length }, (_, i) => byteAt(i) % 256);
  expect(computeRoot(bytes((i) => i * 31 + 7))).toBe(root);
  expect(computeRoot(bytes((i) => i * 31 + 7 + (i >> 8) * 13 + (i >> 16) * 101))).toBe(mixedRoot);
});

test.each(vectors.roots.padding)("reads $hex as the unpadded document", ({ hex, root }) => {
  expect(computeRoot(hexToBytes(`0x${hex}`))).toBe(root);
  expect(stripZeroPadding(hexToBytes(`0x${hex}`))).toEqual(hexToBytes("0x7b7d"));
});

test("refuses empty input", () => {
  expect(() => computeRoot(new Uint8Array())).toThrow("no root");
});
