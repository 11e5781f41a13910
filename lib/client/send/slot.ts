import type { Address, Hash } from "viem";
import { getTransaction, getTransactionCount, getTransactionReceipt } from "viem/actions";
import { type Pointer, pointersIn, readAppended } from "@/lib/network/inbox";
import { FINAL_DEPTH, type Ledger, readHead } from "@/lib/network/network";
import { isNonceInUse, type Signer } from "@/lib/network/signer";
import type { Root } from "@/lib/protocol/root";

/**
 * The nonce reserved for a message. A nonce can be used only once, so any number of transactions with it
 * deliver the message at most once. It is saved before the first of them is sent.
 */
export type Slot = {
  from: Address;
  nonce: number;
  /** A wallet picks its own nonce, so `nonce` is only a lower bound until its transaction can be read. */
  guessed?: boolean;
  /** The head block's number when the nonce was reserved. */
  since: number;
  /** The root of each sealing of the message that may have been sent with this nonce. */
  roots: Root[];
  /** The latest transaction, if the network or the wallet gave its hash. */
  tx?: Hash;
};

export type Fate =
  | { state: "landed"; pointer: Pointer }
  /** `spent`: another transaction has used the nonce. `open`: none has yet. */
  | { state: "spent" | "reverted" | "open" };

/** The first nonce that the node has no transaction for, mined or waiting. */
export const nextNonce = ({ client }: Ledger, address: Address): Promise<number> =>
  getTransactionCount(client, { address, blockTag: "pending" });

export async function takeSlot(ledger: Ledger, from: Address): Promise<Slot> {
  const [nonce, since] = await Promise.all([nextNonce(ledger, from), readHead(ledger)]);
  return { from, nonce, since, roots: [] };
}

export async function withTrueNonce({ client }: Ledger, slot: Slot): Promise<Slot> {
  const found =
    slot.guessed && slot.tx && (await getTransaction(client, { hash: slot.tx }).catch(() => undefined));
  return found ? { ...slot, nonce: found.nonce, guessed: false } : slot;
}

/** Spends earlier nonces that a reorg freed. Moving to one would leave the old transaction able to mine. */
export async function closeGapBefore(ledger: Ledger, signer: Signer, slot: Slot): Promise<void> {
  for (let nonce = await nextNonce(ledger, slot.from); nonce < slot.nonce; nonce++) {
    await signer.send({ to: slot.from, nonce }).catch((error: unknown) => {
      if (!isNonceInUse(error)) throw error;
    });
  }
}

/** Only the inbox event counts as delivery, so this also finds a transaction that a wallet has sped up. */
export async function readFate(ledger: Ledger, to: string, slot: Slot): Promise<Fate> {
  const { client, facts } = ledger;
  const { from, nonce, since, roots, tx } = slot;
  const ours = (pointers: Pointer[]) => pointers.find(({ root }) => roots.includes(root));
  // Read the count before the events. Otherwise a block mined in between would look like a lost nonce.
  const [count, receipt] = await Promise.all([
    getTransactionCount(client, { address: from }),
    tx && getTransactionReceipt(client, { hash: tx }).catch(() => undefined),
  ]);
  if (receipt?.status === "reverted") return { state: "reverted" };
  let pointer = ours(pointersIn(ledger, receipt?.logs ?? []));
  if (!pointer && count <= nonce) return { state: "open" };
  if (!pointer) {
    const range = { from: Math.max(facts.fromBlock, since - FINAL_DEPTH), to: await readHead(ledger) };
    pointer = ours(await readAppended(ledger, { to, appender: from }, range));
  }
  if (pointer) return { state: "landed", pointer };
  // A reorg between the two reads would look like a lost nonce too, so read the count again.
  return { state: (await getTransactionCount(client, { address: from })) > nonce ? "spent" : "open" };
}
