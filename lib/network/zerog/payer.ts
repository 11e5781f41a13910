import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type Address, type Client, type Hash, type Hex, keccak256, type LocalAccount } from "viem";
import {
  estimateGas,
  estimateMaxPriorityFeePerGas,
  getBalance,
  getChainId,
  getGasPrice,
  getTransactionCount,
  sendRawTransaction,
} from "viem/actions";
import type { Root } from "@/lib/protocol/root";
import { isNonceInUse } from "../signer";
import type { Payment, Till } from "./till";

export type Fee = { to: Address; data: Hex; value: bigint };

/** The fee cannot be paid, and to try again at once will not change that. */
export class UnpaidError extends Error {}

const POLL_MS = 500;
const POLLS_BETWEEN_SENDS = 10;
/** A provider's receipts can lag behind its nonces, and to give up on a payment too soon is to pay twice. */
const POLLS_BEFORE_DISPLACED = 8;
/** A payment is never priced again, so it offers this many times the price of gas. What is not needed stays. */
const PRICE_HEADROOM = 4n;

/** Pays 0G's fees from one account: once for a root, and in the order of its nonces. */
export class Payer {
  readonly #turn = pLimit(1);

  constructor(
    readonly client: Client,
    readonly account: LocalAccount,
    readonly till: Till,
  ) {}

  /** Resolves once the fee for `root` is on the chain, whether this call sent it or an earlier one did. */
  async pay(root: Root, fee: Fee, signal: AbortSignal): Promise<Hash> {
    for (;;) {
      signal.throwIfAborted();
      const payment = await this.till.find(root);
      if (!payment) {
        await this.#turn(() => (signal.aborted ? undefined : this.#sign(root, fee)));
        continue;
      }
      const fate = await this.#follow(payment, signal);
      if (fate === "paid") return keccak256(payment.raw);
      await this.till.remove(payment);
      if (fate === "reverted") throw new UnpaidError("Its Flow contract refused the fee.");
    }
  }

  async #sign(root: Root, fee: Fee): Promise<void> {
    const { client, account, till } = this;
    const { address } = account;
    const [chainId, price, tip, balance, next] = await Promise.all([
      getChainId(client),
      getGasPrice(client),
      estimateMaxPriorityFeePerGas(client, { chain: null }),
      getBalance(client, { address }),
      getTransactionCount(client, { address, blockTag: "pending" }),
    ]);
    const short = new UnpaidError(`The account that pays for uploads, ${address}, needs more funds.`);
    if (balance <= fee.value) throw short;
    // Other submissions land in between, and change what this one has to do.
    const gas = 2n * (await estimateGas(client, { ...fee, account: address }));
    const maxFeePerGas = PRICE_HEADROOM * price + tip;
    if (balance < fee.value + gas * maxFeePerGas) throw short;

    let nonce = next;
    for (const unsent of await till.from(next)) if (unsent.nonce === nonce) nonce++;
    const transaction = { ...fee, chainId, nonce, gas, maxFeePerGas, maxPriorityFeePerGas: tip };
    await till.add({ root, nonce, raw: await account.signTransaction(transaction) });
  }

  async #follow({ nonce, raw }: Payment, signal: AbortSignal): Promise<"paid" | "reverted" | "displaced"> {
    const { client, account } = this;
    for (let polls = 0, spentFor = 0; spentFor < POLLS_BEFORE_DISPLACED; polls++) {
      const mined = await getTransactionCount(client, { address: account.address });
      if (mined > nonce) {
        const receipt = await client.request({
          method: "eth_getTransactionReceipt",
          params: [keccak256(raw)],
        });
        if (receipt) return receipt.status === "0x1" ? "paid" : "reverted";
        spentFor++;
      } else if (polls % POLLS_BETWEEN_SENDS === 0) await this.#send(mined, nonce);
      await sleep(polls === 0 ? POLL_MS / 10 : POLL_MS, undefined, { signal });
    }
    // Another program has the same key, and took the nonce.
    return "displaced";
  }

  /** Earlier payments go first, since whoever signed them may have stopped before sending them. */
  async #send(first: number, last: number): Promise<void> {
    for (const { nonce, raw } of await this.till.from(first)) {
      if (nonce > last) return;
      await sendRawTransaction(this.client, { serializedTransaction: raw }).catch((error: unknown) => {
        if (!isNonceInUse(error)) throw error;
      });
    }
  }
}
