import { getGasPrice } from "viem/actions";
import type { Ledger } from "@/lib/network/network";
import { WALLET_TOP_UP } from "./fleet/gas";

/** What each kind of write takes on ENS's own contracts, rounded up. A wallet shows the exact fee. */
const GAS = {
  messages: 30_000,
  transfers: 21_000,
  /** Under a wrapped parent, which takes the most. */
  subnames: 160_000,
  /** A text record of up to 96 bytes that is set for the first time. */
  records: 130_000,
};

/** How many writes of each kind some work makes, and the ether that it hands over. */
export type Work = Partial<Record<keyof typeof GAS, number>> & { value?: bigint };

export const gasOf = (work: Work): bigint =>
  BigInt(
    Object.entries(GAS).reduce((sum, [kind, gas]) => sum + gas * (work[kind as keyof typeof GAS] ?? 0), 0),
  );

export const readGasPrice = ({ client }: Ledger): Promise<bigint> => getGasPrice(client);

export const newAgentsWork = (count: number): Work => ({
  subnames: count,
  records: 3 * count,
  transfers: count,
  value: BigInt(count) * WALLET_TOP_UP,
});
