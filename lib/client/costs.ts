import { getGasPrice } from "viem/actions";
import type { Ledger } from "@/lib/network/network";
import { WALLET_TOP_UP } from "./fleet/gas";

/** What each kind of write took on ENS's own contracts, rounded up. A wallet shows the exact fee. */
const GAS = {
  message: 27_000,
  transfer: 21_000,
  /** Under a wrapped parent, which takes the most. */
  subname: 145_000,
  /** Records share a transaction, and each takes the most when it is first set. */
  record: 65_000,
  recordsTransaction: 70_000,
};

/** How many writes of each kind some work makes, and the ether that it hands to agents. */
export type Work = Partial<Record<"messages" | "transfers" | "subnames" | "records", number>> & {
  value?: bigint;
};

export function gasOf({ messages = 0, transfers = 0, subnames = 0, records = 0 }: Work): bigint {
  const forRecords = records && GAS.recordsTransaction + records * GAS.record;
  return BigInt(messages * GAS.message + transfers * GAS.transfer + subnames * GAS.subname + forRecords);
}

export const readGasPrice = ({ client }: Ledger): Promise<bigint> => getGasPrice(client);

export const newAgentsWork = (count: number): Work => ({
  subnames: count,
  records: 3 * count,
  transfers: count,
  value: BigInt(count) * WALLET_TOP_UP,
});
