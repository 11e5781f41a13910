import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import {
  type Address,
  type Client,
  type Hash,
  type Hex,
  keccak256,
  type LocalAccount,
  parseTransaction,
} from "viem";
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

/** The storage fee cannot be paid, and an immediate retry will not help. */
export class UnpaidError extends Error {}

const POLL_MS = 500;
const POLLS_BETWEEN_SENDS = 10;
/** A provider's receipts can lag behind its nonces, and giving up on a payment too soon would pay twice. */
const POLLS_BEFORE_DISPLACED = 8;
/** Headroom in the fee cap, so that few payments need repricing. The unused part is not charged. */
const PRICE_HEADROOM = 4n;

/** A node takes a replacement only if both of its fees are higher, by 10% in geth. */
const outbidding = (fee: bigint): bigint => fee + fee / 4n + 1n;
const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);

type Outcome = { state: "paid"; hash: Hash } | { state: "reverted" | "displaced" | "repriced" };

/** Pays 0G Storage fees from one account, at most once for each root, and in nonce order. */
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
      const outcome = await this.#follow(payment, signal);
      if (outcome.state === "paid") return outcome.hash;
      if (outcome.state === "repriced") continue;
      await this.till.remove(payment);
      if (outcome.state === "reverted") throw new UnpaidError("Its Flow contract refused the fee.");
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
    const short = this.#shortOfFunds();
    if (balance <= fee.value) throw short;
    // Doubled, because submissions that are mined before this one change its gas cost.
    const gas = 2n * (await estimateGas(client, { ...fee, account: address }));
    const maxFeePerGas = PRICE_HEADROOM * price + tip;
    if (balance < fee.value + gas * maxFeePerGas) throw short;

    let nonce = next;
    for (const unsent of await till.from(next)) if (unsent.nonce === nonce) nonce++;
    const transaction = { ...fee, chainId, nonce, gas, maxFeePerGas, maxPriorityFeePerGas: tip };
    await till.add({ root, nonce, raw: await account.signTransaction(transaction), replaced: [] });
  }

  #shortOfFunds(): UnpaidError {
    return new UnpaidError(`The account that pays for uploads, ${this.account.address}, needs more funds.`);
  }

  async #follow({ root, nonce, raw, replaced }: Payment, signal: AbortSignal): Promise<Outcome> {
    const { client, account, till } = this;
    for (let polls = 0, spentFor = 0; spentFor < POLLS_BEFORE_DISPLACED; polls++) {
      const mined = await getTransactionCount(client, { address: account.address });
      // Another upload or console instance may have repriced the payment.
      const current = await till.find(root);
      if (current && current.raw !== raw) return { state: "repriced" };
      if (mined > nonce) {
        for (const hash of [keccak256(raw), ...replaced]) {
          const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] });
          if (receipt) return receipt.status === "0x1" ? { state: "paid", hash } : { state: "reverted" };
        }
        // The other instance may have paid with a replacement that we never saw. A retry will find the blob.
        if (!current) throw new Error("Another instance has taken over the payment.");
        spentFor++;
      } else if (polls % POLLS_BETWEEN_SENDS === 0) await this.#send(mined, nonce);
      await sleep(polls === 0 ? POLL_MS / 10 : POLL_MS, undefined, { signal });
    }
    // Another program with the same key has used the nonce.
    return { state: "displaced" };
  }

  /** Also sends earlier nonces, since the process that signed them may have stopped before sending them. */
  async #send(first: number, last: number): Promise<void> {
    const { client, till } = this;
    const waiting = async () => (await till.from(first)).filter(({ nonce }) => nonce <= last);
    const [price, tip] = await Promise.all([
      getGasPrice(client),
      estimateMaxPriorityFeePerGas(client, { chain: null }),
    ]);
    for (const payment of await waiting()) await this.#repriceIfTooLow(payment, price, tip);
    // Only stored transactions are sent, so that the store knows every transaction that can be mined.
    for (const { raw } of await waiting()) {
      await sendRawTransaction(client, { serializedTransaction: raw }).catch((error: unknown) => {
        if (!isNonceInUse(error)) throw error;
      });
    }
  }

  /** The new transaction has the same nonce, so at most one of the two is ever mined. */
  async #repriceIfTooLow(payment: Payment, price: bigint, tip: bigint): Promise<void> {
    const { client, account, till } = this;
    const { nonce, raw, replaced } = payment;
    const old = parseTransaction(raw);
    const {
      chainId,
      to,
      data,
      value = 0n,
      gas = 1n,
      maxFeePerGas: oldFee = 0n,
      maxPriorityFeePerGas: oldTip = 0n,
    } = old;
    if (oldFee >= price && oldTip >= tip) return;
    const maxPriorityFeePerGas = larger(tip, outbidding(oldTip));
    const least = larger(price + maxPriorityFeePerGas, outbidding(oldFee));
    const affordable = ((await getBalance(client, { address: account.address })) - value) / gas;
    if (affordable < least) throw this.#shortOfFunds();
    const wanted = larger(PRICE_HEADROOM * price + maxPriorityFeePerGas, least);
    const maxFeePerGas = wanted < affordable ? wanted : least;
    const transaction = {
      chainId: Number(chainId),
      to,
      data,
      value,
      gas,
      nonce,
      maxFeePerGas,
      maxPriorityFeePerGas,
    };
    const signed = await account.signTransaction(transaction);
    await till.replace(payment, { ...payment, raw: signed, replaced: [keccak256(raw), ...replaced] });
  }
}
