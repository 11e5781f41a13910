import { formatLog, type Log } from "viem";
import { formatError, isQueryTooLarge, isRefusedByProvider } from "../errors";
import type { ChainClient } from "../network";
import { type BlockRange, mergeBlockRanges, rangeSize } from "../provider/block-ranges";
import { isRecentRange } from "../provider/log-retention";
import { getBlockRefusal, getLogs, type LogFilter } from "../provider/retention-probe";

/** A block number and log index. Events are ordered by these, never by a sender's timestamp. */
export type ChainPosition = { block: number; index: number };

export const comparePositions = (a: ChainPosition, b: ChainPosition): number =>
  a.block - b.block || a.index - b.index;

export type MinedLog = Log<bigint, number, false>;

export const positionOf = (log: MinedLog): ChainPosition => ({
  block: Number(log.blockNumber),
  index: log.logIndex,
});

export const sortLogs = (logs: MinedLog[]): MinedLog[] =>
  logs.sort((a, b) => comparePositions(positionOf(a), positionOf(b)));

type ScanLogsOptions = {
  /** Receives each window's logs, roughly newest first. `complete` is false if old logs were pruned. */
  onWindow(logs: MinedLog[], window: BlockRange, complete: boolean): void;
  /** Receives a window's logs before `onWindow` does, while it is not yet known whether they are complete. */
  onEarlyLogs?(logs: MinedLog[]): void;
  /** A reorg check, sent after the log queries in the same batch. If false, the window is discarded. */
  isWindowValid?(window: BlockRange): boolean | Promise<boolean>;
  shouldStop?(): boolean;
  /** The newest block, if `ranges` may end before it. */
  head?: number;
};

/**
 * Reads the logs in `ranges`, in windows as wide as the provider allows. Unless the ranges are recent, it
 * also checks for pruned logs. If any are pruned, it reads the rest and sets `retention.missing`.
 */
export async function scanLogs(
  chain: ChainClient,
  filters: LogFilter[],
  ranges: BlockRange[],
  { onWindow, onEarlyLogs, isWindowValid, shouldStop, head }: ScanLogsOptions,
): Promise<void> {
  const { logWindow, retention } = chain;
  // Skip filters with an empty list, which a node would treat as a wildcard.
  const activeFilters = filters.filter(
    ({ address, topics }) => ![address, ...topics].some((part) => Array.isArray(part) && part.length === 0),
  );
  const mergedRanges = mergeBlockRanges(ranges);
  const [oldest, newest] = [mergedRanges[0], mergedRanges.at(-1)];
  if (activeFilters.length === 0 || !oldest || !newest) return;
  const fullRange = { from: oldest.from, to: head ?? newest.to };
  const retentionCheck = isRecentRange(chain, fullRange) ? undefined : retention.check(chain, fullRange.to);
  // Avoids an unhandled rejection. Each window awaits the check, and reports its failure.
  let isChecking = retentionCheck !== undefined;
  retentionCheck
    ?.catch(() => {})
    .then(() => {
      isChecking = false;
    });
  let refusals = 0;

  const readWindow = async (window: BlockRange) => {
    let logs: MinedLog[];
    try {
      const [pages, valid = true] = await Promise.all([
        Promise.all(activeFilters.map((filter) => getLogs(chain, filter, window))),
        isWindowValid?.(window),
      ]);
      if (!valid) return undefined;
      logs = pages.flat().map((log) => formatLog(log) as MinedLog);
    } catch (error) {
      // The first refusal is nearly always about the range, so a narrower one is tried during the check.
      if (refusals++ === 0 && isChecking && rangeSize(window) > 1 && isQueryTooLarge(error))
        return { error, message: formatError(error) };
      const mayBeTooOld = isRefusedByProvider(error) && (await retentionCheck) !== undefined;
      if (mayBeTooOld && (await getBlockRefusal(chain, window.to))) {
        onWindow([], { from: oldest.from, to: window.to }, false);
        return "dropped";
      }
      if (mayBeTooOld || isQueryTooLarge(error)) return { error, message: formatError(error) };
      throw error;
    }
    if (isChecking) onEarlyLogs?.(logs);
    onWindow(logs, window, !(await retentionCheck));
    return undefined;
  };
  await logWindow.readRanges(mergedRanges, readWindow, shouldStop);
}

/** Reads all matching logs, in chain order. See `scanLogs` for providers that have pruned old logs. */
export async function readLogs(
  chain: ChainClient,
  filter: LogFilter,
  range: BlockRange,
): Promise<MinedLog[]> {
  const pages: MinedLog[][] = [];
  await scanLogs(chain, [filter], [range], { onWindow: (logs) => void pages.push(logs) });
  return sortLogs(pages.flat());
}
