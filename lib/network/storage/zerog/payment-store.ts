import { LRUCache } from "lru-cache";
import type { Hash, Hex } from "viem";
import type { Root } from "@/lib/protocol/root";

/** A signed transaction that pays for one root. */
export type FeePayment = {
  root: Root;
  nonce: number;
  raw: Hex;
  /** Cheaper transactions for the same root and nonce. Any of them may still be the one that is mined. */
  replaced: Hash[];
};

/** One account's payments. Each is stored before it is sent, so no root is paid for twice. */
export type PaymentStore = {
  find(root: Root): Promise<FeePayment | undefined>;
  /** Sorted by nonce. */
  listFromNonce(nonce: number): Promise<FeePayment[]>;
  /** Does nothing if a payment with the same root or nonce exists. */
  add(payment: FeePayment): Promise<void>;
  /** A compare-and-swap: does nothing if `before` has been replaced or removed. */
  replace(before: FeePayment, after: FeePayment): Promise<void>;
  remove(payment: FeePayment): Promise<void>;
};

export function createMemoryPaymentStore(): PaymentStore {
  const payments = new LRUCache<Root, FeePayment>({ max: 10_000 });
  return {
    find: async (root) => payments.get(root),
    listFromNonce: async (first) =>
      [...payments.values()].filter(({ nonce }) => nonce >= first).sort((a, b) => a.nonce - b.nonce),
    async add(payment) {
      const taken = payments.has(payment.root) || payments.find(({ nonce }) => nonce === payment.nonce);
      if (!taken) payments.set(payment.root, payment);
    },
    async replace({ root, raw }, after) {
      if (payments.get(root)?.raw === raw) payments.set(root, after);
    },
    remove: async ({ root }) => void payments.delete(root),
  };
}
