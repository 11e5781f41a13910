import fc from "fast-check";
import { expect, test } from "vitest";
import { countBlocks, findRangeGaps, mergeBlockRanges, rangeSize } from "./block-ranges";
import { AdaptiveLogWindow } from "./log-window";

const range = fc.tuple(fc.nat(300), fc.nat(300)).map(([from, to]) => ({ from, to }));
const ranges = fc.array(range, { maxLength: 6 });
const blocksOf = (list) =>
  list.flatMap(({ from, to }) => Array.from({ length: to - from + 1 }, (_, n) => from + n));
const sorted = (blocks) => [...blocks].sort((a, b) => a - b);

test("merged ranges hold the same blocks once, and gaps hold the rest", () => {
  fc.assert(
    fc.property(range, ranges, (whole, parts) => {
      const held = new Set(blocksOf(parts));
      expect(blocksOf(mergeBlockRanges(parts))).toEqual(sorted(held));
      expect(countBlocks(mergeBlockRanges(parts))).toBe(held.size);
      expect(blocksOf(findRangeGaps(whole, mergeBlockRanges(parts)))).toEqual(
        blocksOf([whole]).filter((block) => !held.has(block)),
      );
    }),
  );
});

test("whatever the limit, and whatever the provider claims it is, each block is read once", async () => {
  await fc.assert(
    fc.asyncProperty(
      ranges,
      fc.integer({ min: 1, max: 400 }),
      fc.nat(20_000),
      async (wanted, limit, claimed) => {
        const read = [];
        await new AdaptiveLogWindow().readRanges(wanted, async (window) => {
          if (rangeSize(window) > limit) return { message: `At most ${claimed} blocks`, error: new Error() };
          read.push(window);
        });
        expect(sorted(blocksOf(read))).toEqual(blocksOf(mergeBlockRanges(wanted)));
      },
    ),
  );
});

test("if a provider refuses every window, its error is thrown and no limit is learnt", async () => {
  const span = new AdaptiveLogWindow();
  let asked = 0;
  const refuse = async () => ++asked && { message: "down", error: new Error("down") };
  await expect(span.readRanges([{ from: 0, to: 10_000_000 }], refuse)).rejects.toThrow("down");
  expect(asked).toBeLessThan(1000);
  const read = [];
  await span.readRanges([{ from: 0, to: 10_000_000 }], async (window) => void read.push(window));
  expect(read).toHaveLength(2);
});
