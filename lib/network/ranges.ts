/** Both ends are included. */
export type BlockRange = { from: number; to: number };

export const sizeOf = ({ from, to }: BlockRange): number => to - from + 1;

export const blocksIn = (ranges: BlockRange[]): number =>
  ranges.reduce((sum, range) => sum + sizeOf(range), 0);

export const contains = ({ from, to }: BlockRange, block: number): boolean => from <= block && block <= to;

/** Joins overlapping and adjacent ranges, and sorts them oldest first. */
export function merged(ranges: BlockRange[]): BlockRange[] {
  const result: BlockRange[] = [];
  for (const { from, to } of ranges.filter((range) => sizeOf(range) > 0).sort((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to + 1) last.to = Math.max(last.to, to);
    else result.push({ from, to });
  }
  return result;
}

/** The parts of `outer` that `ranges` do not cover, oldest first. */
export function gapsIn(whole: BlockRange, ranges: BlockRange[]): BlockRange[] {
  const gaps: BlockRange[] = [];
  let from = whole.from;
  for (const range of merged(ranges)) {
    gaps.push({ from, to: Math.min(range.from - 1, whole.to) });
    from = Math.max(from, range.to + 1);
  }
  return merged([...gaps, { from, to: whole.to }]);
}
