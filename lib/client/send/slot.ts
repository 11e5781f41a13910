import type { Address, Hash } from "viem";
import { getTransaction, getTransactionCount, getTransactionReceipt } from "viem/actions";
import { type Pointer, pointersIn, readAppended } from "@/lib/network/inbox";
import { FINAL_DEPTH, type Ledger, readHead } from "@/lib/network/network";
import type { Root } from "@/lib/protocol/root";

/**
 * The nonce that a message has been given. An account's nonce is spent once, so any number of transactions in
 * one slot deliver the message at most once. It is saved before the first of them leaves.
 */
export type Slot = {
  from: Address;
  nonce: number;
  /** The head when it was taken. */
  since: number;
  /** Each sealing of the message that may have been sent in it. */
  roots: Root[];
  /** The latest transaction, if the network or the wallet gave its hash. */
  tx?: Hash;
};

export type Fate =
  | { state: "landed"; pointer: Pointer }
  /** `spent`: another transaction has used the nonce. `open`: none has yet. */
  | { state: "spent" | "reverted" | "open" };

export async function takeSlot(ledger: Ledger, from: Address): Promise<Slot> {
  const [nonce, since] = await Promise.all([
    getTransactionCount(ledger.client, { address: from, blockTag: "pending" }),
    readHead(ledger),
  ]);
  return { from, nonce, since, roots: [] };
}

/** A wallet picks its own nonce. Until its transaction can be read, the slot's is the lowest that it can be. */
export async function withNonceOf({ client }: Ledger, slot: Slot, tx: Hash): Promise<Slot> {
  const { nonce } = await getTransaction(client, { hash: tx }).catch(() => slot);
  return { ...slot, nonce };
}

/** Only the event counts as delivery, so a transaction that a wallet has sped up is found too. */
export async function readFate(ledger: Ledger, to: string, slot: Slot): Promise<Fate> {
  const { client, facts } = ledger;
  const { from, nonce, since, roots, tx } = slot;
  const ours = (pointers: Pointer[]) => pointers.find(({ root }) => roots.includes(root));
  // The count is read before the events. The other way round, a block in between would look like a loss.
  const [count, receipt] = await Promise.all([
    getTransactionCount(client, { address: from }),
    tx && getTransactionReceipt(client, { hash: tx }).catch(() => undefined),
  ]);
  if (receipt?.status === "reverted") return { state: "reverted" };
  let pointer = ours(pointersIn(ledger, receipt?.logs ?? []));
  if (!pointer && count > nonce) {
    const range = { from: Math.max(facts.fromBlock, since - FINAL_DEPTH), to: await readHead(ledger) };
    pointer = ours(await readAppended(ledger, { to, appender: from }, range));
  }
  return pointer ? { state: "landed", pointer } : { state: count > nonce ? "spent" : "open" };
}
