import { type Address, formatLog, type Hex, type Log, numberToHex } from "viem";
import { explain, isRefusedByProvider, mayBeTooLarge } from "./errors";
import { isRecent } from "./log-retention";
import type { Ledger } from "./network";
import { refusalOf } from "./old-log";
import { type BlockRange, merged } from "./ranges";

/** A block number and log index. Events are ordered by these, never by a sender's timestamp. */
export type Position = { block: number; index: number };

export const comparePositions = (a: Position, b: Position): number => a.block - b.block || a.index - b.index;

export type MinedLog = Log<bigint, number, false>;

export const positionOf = (log: MinedLog): Position => ({
  block: Number(log.blockNumber),
  index: log.logIndex,
});

export type LogFilter = { address?: Address | Address[]; topics: (Hex | Hex[] | null)[] };

type Scan = {
  /** Receives each window's logs, roughly newest first. `complete` is false if old logs were pruned. */
  onWindow(logs: MinedLog[], window: BlockRange, complete: boolean): void;
  /** A reorg check, sent after the log queries in the same batch. If false, the window is discarded. */
  holds?(window: BlockRange): boolean | Promise<boolean>;
  enough?(): boolean;
  /** The newest block, if `ranges` may end before it. */
  head?: number;
};

/**
 * Reads the logs in `ranges`, in windows as wide as the provider allows. Unless the ranges are recent, it
 * also checks for pruned logs. If any are pruned, it reads the rest and sets `retention.missing`.
 */
export async function scanLogs(
  ledger: Ledger,
  filters: LogFilter[],
  ranges: BlockRange[],
  { onWindow, holds, enough, head }: Scan,
): Promise<void> {
  const { client, logSpan, retention } = ledger;
  // Skip filters with an empty list, which a node would treat as a wildcard.
  const asked = filters.filter(
    ({ address, topics }) => ![address, ...topics].some((part) => Array.isArray(part) && part.length === 0),
  );
  const wanted = merged(ranges);
  const [oldest, newest] = [wanted[0], wanted.at(-1)];
  if (asked.length === 0 || !oldest || !newest) return;
  const reach = { from: oldest.from, to: head ?? newest.to };
  const checking = isRecent(ledger, reach) ? undefined : retention.check(ledger, reach.to);
  // Avoids an unhandled rejection. Each window awaits the check, and reports its failure.
  checking?.catch(() => {});
  const query = (filter: LogFilter, { from, to }: BlockRange) =>
    client.request({
      method: "eth_getLogs",
      params: [{ ...filter, fromBlock: numberToHex(from), toBlock: numberToHex(to) }],
    });
  await logSpan.cover(
    wanted,
    async (window) => {
      let logs: MinedLog[];
      try {
        const [pages, held = true] = await Promise.all([
          Promise.all(asked.map((filter) => query(filter, window))),
          holds?.(window),
        ]);
        if (!held) return undefined;
        logs = pages.flat().map((log) => formatLog(log) as MinedLog);
      } catch (error) {
        const mayBeTooOld = isRefusedByProvider(error) && (await checking) !== undefined;
        if (mayBeTooOld && (await refusalOf(ledger, window.to))) {
          onWindow([], { from: oldest.from, to: window.to }, false);
          return "dropped";
        }
        if (mayBeTooOld || mayBeTooLarge(error)) return { error, message: explain(error) };
        throw error;
      }
      onWindow(logs, window, !(await checking));
      return undefined;
    },
    enough,
  );
}

/** Reads all matching logs, in chain order. See `scanLogs` for providers that have pruned old logs. */
export async function readLogs(ledger: Ledger, filter: LogFilter, range: BlockRange): Promise<MinedLog[]> {
  const pages: MinedLog[][] = [];
  await scanLogs(ledger, [filter], [range], { onWindow: (logs) => void pages.push(logs) });
  return pages.flat().sort((a, b) => comparePositions(positionOf(a), positionOf(b)));
}
