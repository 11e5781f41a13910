/** Both ends are included. */
export type BlockRange = { from: number; to: number };

export const rangeSize = ({ from, to }: BlockRange): number => to - from + 1;

export const countBlocks = (ranges: BlockRange[]): number =>
  ranges.reduce((sum, range) => sum + rangeSize(range), 0);

export const rangeContains = ({ from, to }: BlockRange, block: number): boolean =>
  from <= block && block <= to;

/** Joins overlapping and adjacent ranges, and sorts them oldest first. */
export function mergeBlockRanges(ranges: BlockRange[]): BlockRange[] {
  const result: BlockRange[] = [];
  for (const { from, to } of ranges.filter((range) => rangeSize(range) > 0).sort((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to + 1) last.to = Math.max(last.to, to);
    else result.push({ from, to });
  }
  return result;
}

/** The parts of `outer` that `ranges` do not cover, oldest first. */
export function findRangeGaps(outer: BlockRange, ranges: BlockRange[]): BlockRange[] {
  const gaps: BlockRange[] = [];
  let from = outer.from;
  for (const range of mergeBlockRanges(ranges)) {
    gaps.push({ from, to: Math.min(range.from - 1, outer.to) });
    from = Math.max(from, range.to + 1);
  }
  return mergeBlockRanges([...gaps, { from, to: outer.to }]);
}
