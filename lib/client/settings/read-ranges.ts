import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";

/** A run of a conversation's messages that have been read, both ends included. */
export type ReadRange = { from: ChainPosition; to: ChainPosition };

/** Beyond this many ranges in a conversation, the oldest are merged to keep the settings small. */
const MAX_RANGES = 200;

/** The union of the ranges, in chain order. The result does not depend on the order of the input. */
export function mergeReadRanges(ranges: ReadRange[]): ReadRange[] {
  const merged: ReadRange[] = [];
  for (const { from, to } of ranges.toSorted((a, b) => comparePositions(a.from, b.from))) {
    const last = merged.at(-1);
    if (!last || comparePositions(from, last.to) > 0) merged.push({ from, to });
    else if (comparePositions(to, last.to) > 0) last.to = to;
  }
  const [first, ...rest] = merged.slice(-MAX_RANGES);
  return merged[0] && first ? [{ from: merged[0].from, to: first.to }, ...rest] : [];
}

export const isInReadRange = (position: ChainPosition, { from, to }: ReadRange): boolean =>
  comparePositions(from, position) <= 0 && comparePositions(position, to) <= 0;
