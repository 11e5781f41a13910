import { type Address, type Hex, parseEther } from "viem";
import { estimateFeesPerGas, getBalance } from "viem/actions";
import type { ChainClient, Network } from "@/lib/network/network";
import { createKeySigner, type Signer, sendAndConfirm } from "@/lib/network/rpc/signer";

/** About twenty messages at 1 gwei. */
export const LOW_GAS_BALANCE = parseEther("0.0005");

export const DEFAULT_GAS_TOP_UP = parseEther("0.005");
const TRANSFER_GAS = 21_000n;

export const readBalance = ({ client }: ChainClient, address: Address): Promise<bigint> =>
  getBalance(client, { address });

/** Pays from the network's faucet if it has one, otherwise from the wallet. */
export async function topUpGas(network: Network, wallet: Signer, to: Address): Promise<void> {
  if (network.faucet) await network.faucet(to);
  else await sendAndConfirm(network, wallet, { to, value: DEFAULT_GAS_TOP_UP });
}

/** Tops up only an account that is low, so that a retry does not pay twice. */
export async function ensureGas(
  network: Network,
  wallet: Signer,
  to: Address,
  value = DEFAULT_GAS_TOP_UP,
): Promise<void> {
  if (network.faucet) return topUpGas(network, wallet, to);
  const balance = await readBalance(network, to);
  if (balance < LOW_GAS_BALANCE && balance < value) await sendAndConfirm(network, wallet, { to, value });
}

/** Transfers a retired account's whole balance, less the fee, to its successor. */
export async function sweepGas(chain: ChainClient, from: Hex, to: Address): Promise<void> {
  const signer = createKeySigner(chain, from);
  const [balance, fees] = await Promise.all([
    readBalance(chain, signer.address),
    estimateFeesPerGas(chain.client),
  ]);
  const value = balance - TRANSFER_GAS * fees.maxFeePerGas;
  if (value > 0n) await sendAndConfirm(chain, signer, { to, value, gas: TRANSFER_GAS, ...fees });
}
