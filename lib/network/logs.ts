import { type Address, formatLog, type Hex, type Log, numberToHex } from "viem";
import { isRefusedByNode } from "./errors";
import type { Ledger } from "./network";

/** A place on the chain. Events are ordered by it, never by what a sender says the time was. */
export type Position = { block: number; index: number };

export const comparePositions = (a: Position, b: Position): number => a.block - b.block || a.index - b.index;

export type MinedLog = Log<bigint, number, false>;

export const positionOf = (log: MinedLog): Position => ({
  block: Number(log.blockNumber),
  index: log.logIndex,
});

/** Both ends are included. */
export type BlockRange = { from: number; to: number };

export type LogFilter = { address?: Address | Address[]; topics: (Hex | Hex[] | null)[] };

/**
 * Every matching log in the range. Providers limit ranges and results, each with its own wording, so
 * any refusal halves the span.
 */
export async function readLogs(
  { client }: Ledger,
  filter: LogFilter,
  range: BlockRange,
): Promise<MinedLog[]> {
  // To a node, an empty list means "anything".
  if ([filter.address, ...filter.topics].some((part) => Array.isArray(part) && part.length === 0)) return [];
  const pages: MinedLog[][] = [];
  let span = range.to - range.from + 1;
  for (let from = range.from; from <= range.to; ) {
    const to = Math.min(from + span - 1, range.to);
    try {
      const logs = await client.request({
        method: "eth_getLogs",
        params: [{ ...filter, fromBlock: numberToHex(from), toBlock: numberToHex(to) }],
      });
      pages.push(logs.map((log) => formatLog(log) as MinedLog));
      from = to + 1;
    } catch (error) {
      if (span === 1 || !isRefusedByNode(error)) throw error;
      span = Math.ceil(span / 2);
    }
  }
  return pages.flat();
}
