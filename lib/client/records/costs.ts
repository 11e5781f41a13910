import { formatEther } from "viem";
import { DEFAULT_GAS_TOP_UP } from "./gas";

/** Gas measured for each kind of write on ENS's own contracts, rounded up. The wallet shows the exact fee. */
const GAS = {
  message: 27_000,
  transfer: 21_000,
  /** Measured under a wrapped parent name, which is the most expensive case. */
  subname: 145_000,
  /** Per record, when it is first set, which is the most expensive case. Records share one transaction. */
  record: 65_000,
  recordsTransaction: 70_000,
};

/** The number of writes of each kind in an operation, and the ether (`value`) that it sends to agents. */
export type PlannedWrites = Partial<Record<"messages" | "transfers" | "subnames" | "records", number>> & {
  value?: bigint;
};

export function estimateWriteGas(writes: PlannedWrites): bigint {
  const { messages = 0, transfers = 0, subnames = 0, records = 0 } = writes;
  const forRecords = records && GAS.recordsTransaction + records * GAS.record;
  return BigInt(messages * GAS.message + transfers * GAS.transfer + subnames * GAS.subname + forRecords);
}

export const formatEth = (wei: bigint, digits = 4): string =>
  `${Number(formatEther(wei)).toLocaleString("en", { maximumSignificantDigits: digits })} ETH`;

export const writesForNewAgents = (count: number): PlannedWrites => ({
  subnames: count,
  records: 3 * count,
  transfers: count,
  value: BigInt(count) * DEFAULT_GAS_TOP_UP,
});
