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
import { sleep } from "../../retry";
import { isNonceInUse } from "../../rpc/signer";
import type { FeePayment, PaymentStore } from "./payment-store";

export type StorageFee = { to: Address; data: Hex; value: bigint };

/** The storage fee cannot be paid, and an immediate retry will not help. */
export class FeePaymentError extends Error {}

const insufficientFunds = ({ address }: LocalAccount) =>
  new FeePaymentError(`The account that pays for uploads, ${address}, needs more funds.`);

const POLL_MS = 500;
const POLLS_BETWEEN_SENDS = 10;
/** A provider's receipts can lag behind its nonces, and giving up on a payment too soon would pay twice. */
const POLLS_BEFORE_DISPLACED = 8;
/** Headroom in the fee cap, so that few payments need repricing. The unused part is not charged. */
const GAS_PRICE_MULTIPLIER = 4n;

/** A node takes a replacement only if both of its fees are higher, by 10% in geth. */
const bumpFee = (fee: bigint): bigint => fee + fee / 4n + 1n;
const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);

type PaymentOutcome = { state: "paid"; hash: Hash } | { state: "reverted" | "displaced" | "repriced" };

/** Pays 0G Storage fees from one account, at most once for each root, and in nonce order. */
export class StorageFeePayer {
  readonly #mutex = pLimit(1);

  constructor(
    readonly client: Client,
    readonly account: LocalAccount,
    readonly store: PaymentStore,
  ) {}

  /** Resolves once the fee for `root` is on the chain, whether this call sent it or an earlier one did. */
  async pay(root: Root, fee: StorageFee, signal: AbortSignal): Promise<Hash> {
    for (;;) {
      signal.throwIfAborted();
      const payment = await this.store.find(root);
      if (!payment) {
        await this.#mutex(() => (signal.aborted ? undefined : this.#sign(root, fee)));
        continue;
      }
      const outcome = await this.#waitForOutcome(payment, signal);
      if (outcome.state === "paid") return outcome.hash;
      if (outcome.state === "repriced") continue;
      await this.store.remove(payment);
      if (outcome.state === "reverted") throw new FeePaymentError("Its Flow contract refused the fee.");
    }
  }

  async #sign(root: Root, fee: StorageFee): Promise<void> {
    const { client, account, store } = this;
    const { address } = account;
    const [chainId, price, tip, balance, next] = await Promise.all([
      getChainId(client),
      getGasPrice(client),
      estimateMaxPriorityFeePerGas(client, { chain: null }),
      getBalance(client, { address }),
      getTransactionCount(client, { address, blockTag: "pending" }),
    ]);

    if (balance <= fee.value) throw insufficientFunds(account);
    // Doubled, because submissions that are mined before this one change its gas cost.
    const gas = 2n * (await estimateGas(client, { ...fee, account: address }));
    const maxFeePerGas = GAS_PRICE_MULTIPLIER * price + tip;
    if (balance < fee.value + gas * maxFeePerGas) throw insufficientFunds(account);

    let nonce = next;
    for (const unsent of await store.listFromNonce(next)) if (unsent.nonce === nonce) nonce++;
    const transaction = { ...fee, chainId, nonce, gas, maxFeePerGas, maxPriorityFeePerGas: tip };
    await store.add({ root, nonce, raw: await account.signTransaction(transaction), replaced: [] });
  }

  async #waitForOutcome(payment: FeePayment, signal: AbortSignal): Promise<PaymentOutcome> {
    const { root, nonce, raw, replaced } = payment;
    const { client, account, store } = this;
    for (let polls = 0, pollsWithoutReceipt = 0; pollsWithoutReceipt < POLLS_BEFORE_DISPLACED; polls++) {
      const minedCount = await getTransactionCount(client, { address: account.address });
      // Another upload or console instance may have repriced the payment.
      const current = await store.find(root);
      if (current && current.raw !== raw) return { state: "repriced" };
      if (minedCount > nonce) {
        for (const hash of [keccak256(raw), ...replaced]) {
          const receipt = await client.request({ method: "eth_getTransactionReceipt", params: [hash] });
          if (receipt) return receipt.status === "0x1" ? { state: "paid", hash } : { state: "reverted" };
        }
        // The other instance may have paid with a replacement that we never saw. A retry will find the blob.
        if (!current) throw new Error("Another instance has taken over the payment.");
        pollsWithoutReceipt++;
      } else if (polls % POLLS_BETWEEN_SENDS === 0) await this.#send(minedCount, nonce);
      await sleep(polls === 0 ? POLL_MS / 10 : POLL_MS, signal);
      signal.throwIfAborted();
    }
    // Another program with the same key has used the nonce.
    return { state: "displaced" };
  }

  /** Also sends earlier nonces, since the process that signed them may have stopped before sending them. */
  async #send(first: number, last: number): Promise<void> {
    const { client, store } = this;
    const listPending = async () => (await store.listFromNonce(first)).filter(({ nonce }) => nonce <= last);
    const [price, tip] = await Promise.all([
      getGasPrice(client),
      estimateMaxPriorityFeePerGas(client, { chain: null }),
    ]);
    for (const payment of await listPending()) await this.#repriceIfTooLow(payment, price, tip);
    // Only stored transactions are sent, so that the store knows every transaction that can be mined.
    for (const { raw } of await listPending()) {
      await sendRawTransaction(client, { serializedTransaction: raw }).catch((error: unknown) => {
        if (!isNonceInUse(error)) throw error;
      });
    }
  }

  /** The new transaction has the same nonce, so at most one of the two is ever mined. */
  async #repriceIfTooLow(payment: FeePayment, price: bigint, tip: bigint): Promise<void> {
    const { client, account, store } = this;
    const { nonce, raw, replaced } = payment;
    const old = parseTransaction(raw);
    const {
      to,
      data,
      value = 0n,
      gas = 1n,
      maxFeePerGas: oldFee = 0n,
      maxPriorityFeePerGas: oldTip = 0n,
    } = old;
    if (oldFee >= price && oldTip >= tip) return;
    const maxPriorityFeePerGas = max(tip, bumpFee(oldTip));
    const minFee = max(price + maxPriorityFeePerGas, bumpFee(oldFee));
    const affordable = ((await getBalance(client, { address: account.address })) - value) / gas;
    if (affordable < minFee) throw insufficientFunds(account);
    const targetFee = max(GAS_PRICE_MULTIPLIER * price + maxPriorityFeePerGas, minFee);
    const maxFeePerGas = targetFee < affordable ? targetFee : minFee;
    const unchanged = { chainId: Number(old.chainId), to, data, value, gas, nonce };
    const signed = await account.signTransaction({ ...unchanged, maxFeePerGas, maxPriorityFeePerGas });
    await store.replace(payment, { ...payment, raw: signed, replaced: [keccak256(raw), ...replaced] });
  }
}
