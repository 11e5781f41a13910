import type { Address, Hash } from "viem";
import { getTransaction, getTransactionCount, getTransactionReceipt } from "viem/actions";
import { type InboxPointer, parsePointers, readPointersByAppender } from "@/lib/network/inbox/pointers";
import { type ChainClient, FINALITY_DEPTH, readHeadNumber } from "@/lib/network/network";
import { isNonceInUse, type Signer } from "@/lib/network/rpc/signer";
import type { Root } from "@/lib/protocol/root";

/**
 * The nonce reserved for a message. A nonce can be used only once, so any number of transactions with it
 * deliver the message at most once. It is saved before the first of them is sent.
 */
export type NonceReservation = {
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

export type TxStatus =
  | { state: "landed"; pointer: InboxPointer }
  /** `spent`: another transaction has used the nonce. `open`: none has yet. */
  | { state: "spent" | "reverted" | "open" };

/** The first nonce that the node has no transaction for, mined or waiting. */
export const readPendingNonce = ({ client }: ChainClient, address: Address): Promise<number> =>
  getTransactionCount(client, { address, blockTag: "pending" });

export async function reserveNonce(chain: ChainClient, from: Address): Promise<NonceReservation> {
  const [nonce, since] = await Promise.all([readPendingNonce(chain, from), readHeadNumber(chain)]);
  return { from, nonce, since, roots: [] };
}

export async function resolveWalletNonce(
  { client }: ChainClient,
  reservation: NonceReservation,
): Promise<NonceReservation> {
  const { guessed, tx } = reservation;
  const found = guessed && tx && (await getTransaction(client, { hash: tx }).catch(() => undefined));
  return found ? { ...reservation, nonce: found.nonce, guessed: false } : reservation;
}

/** Spends earlier nonces that a reorg freed. Moving to one would leave the old transaction able to mine. */
export async function fillNonceGap(
  chain: ChainClient,
  signer: Signer,
  reservation: NonceReservation,
): Promise<void> {
  for (let nonce = await readPendingNonce(chain, reservation.from); nonce < reservation.nonce; nonce++) {
    await signer.send({ to: reservation.from, nonce }).catch((error: unknown) => {
      if (!isNonceInUse(error)) throw error;
    });
  }
}

/** Only the inbox event counts as delivery, so this also finds a transaction that a wallet has sped up. */
export async function readTxStatus(
  chain: ChainClient,
  to: string,
  reservation: NonceReservation,
): Promise<TxStatus> {
  const { client, config } = chain;
  const { from, nonce, since, roots, tx } = reservation;
  const findOwnPointer = (pointers: InboxPointer[]) => pointers.find(({ root }) => roots.includes(root));
  // Read the count before the events. Otherwise a block mined in between would look like a lost nonce.
  const [count, receipt] = await Promise.all([
    getTransactionCount(client, { address: from }),
    tx && getTransactionReceipt(client, { hash: tx }).catch(() => undefined),
  ]);
  if (receipt?.status === "reverted") return { state: "reverted" };
  let pointer = findOwnPointer(parsePointers(chain, receipt?.logs ?? []));
  if (!pointer && count <= nonce) return { state: "open" };
  if (!pointer) {
    const firstBlock = Math.max(config.fromBlock, since - FINALITY_DEPTH);
    const range = { from: firstBlock, to: await readHeadNumber(chain) };
    pointer = findOwnPointer(await readPointersByAppender(chain, { to, appender: from }, range));
  }
  if (pointer) return { state: "landed", pointer };
  // A reorg between the two reads would look like a lost nonce too, so read the count again.
  return { state: (await getTransactionCount(client, { address: from })) > nonce ? "spent" : "open" };
}
