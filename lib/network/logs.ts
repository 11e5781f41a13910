import { type Address, formatLog, type Hex, type Log, numberToHex } from "viem";
import { explain, mayBeTooLarge } from "./errors";
import type { Ledger } from "./network";
import type { BlockRange } from "./ranges";

/** A place on the chain. Events are ordered by it, never by what a sender says the time was. */
export type Position = { block: number; index: number };

export const comparePositions = (a: Position, b: Position): number => a.block - b.block || a.index - b.index;

export type MinedLog = Log<bigint, number, false>;

export const positionOf = (log: MinedLog): Position => ({
  block: Number(log.blockNumber),
  index: log.logIndex,
});

export type LogFilter = { address?: Address | Address[]; topics: (Hex | Hex[] | null)[] };

type Scan = {
  /** Takes all that the filters match in one window. Windows come roughly newest first. */
  onWindow(logs: MinedLog[], window: BlockRange): void;
  /** Asked in the same request as a window's logs, after them. If it says no, they are left out. */
  holds?(window: BlockRange): boolean | Promise<boolean>;
  /** Ends the scan early. */
  enough?(): boolean;
};

/** Reads the logs in `ranges`, in windows as wide as the provider allows. */
export function scanLogs(
  { client, logSpan }: Ledger,
  filters: LogFilter[],
  ranges: BlockRange[],
  { onWindow, holds, enough }: Scan,
): Promise<void> {
  // To a node, an empty list means "anything".
  const asked = filters.filter(
    ({ address, topics }) => ![address, ...topics].some((part) => Array.isArray(part) && part.length === 0),
  );
  const query = (filter: LogFilter, { from, to }: BlockRange) =>
    client.request({
      method: "eth_getLogs",
      params: [{ ...filter, fromBlock: numberToHex(from), toBlock: numberToHex(to) }],
    });
  if (asked.length === 0) return Promise.resolve();
  return logSpan.cover(
    ranges,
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
        if (mayBeTooLarge(error)) return { error, message: explain(error) };
        throw error;
      }
      onWindow(logs, window);
      return undefined;
    },
    enough,
  );
}

/** Every matching log in the range, in chain order. */
export async function readLogs(ledger: Ledger, filter: LogFilter, range: BlockRange): Promise<MinedLog[]> {
  const pages: MinedLog[][] = [];
  await scanLogs(ledger, [filter], [range], { onWindow: (logs) => void pages.push(logs) });
  return pages.flat().sort((a, b) => comparePositions(positionOf(a), positionOf(b)));
}
