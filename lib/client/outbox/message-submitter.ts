import { isInsufficientFunds, isUserRejection } from "@/lib/network/errors";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { sleep } from "@/lib/network/retry";
import {
  CONFIRMATION_TIMEOUT_MS,
  isNonceInUse,
  TransactionFailedError,
  WrongChainError,
  withAccountLock,
  withGasAndFees,
} from "@/lib/network/rpc/signer";
import { SendError } from "@/lib/protocol/errors";
import type { Agent } from "../agent";
import { readDestination } from "./destination";
import {
  fillNonceGap,
  type NonceReservation,
  readPendingNonce,
  readTxStatus,
  reserveNonce,
  resolveWalletNonce,
  type TxStatus,
} from "./nonce-reservation";
import { type DeliveryJob, getSealedMessage, type OutgoingMessage } from "./outgoing-message";
import { isRefusedByReaders } from "./reader-check";

const FRESH_KEYS_MS = 25;
const POLL_MS = 500;
const POLLS_PER_RESEND = 6;
/** How many times another program with the same key may take the nonce before the send fails. */
const MAX_NONCE_CONFLICTS = 50;

const KEY_CHANGED = "A key changed while this message was being sent. Try again to re-seal it.";
const NONCE_CONFLICT = "Another program is sending from this account. Stop it, and try again.";
const NOT_CONFIRMED =
  "Unknown: the network has not confirmed this in three minutes, and may have dropped it. Trying again cannot send it twice.";
const KEYS_CHANGED_BEFORE_MINING =
  "Keys or members changed before this message was mined, so readers refuse it. Try again to re-seal it.";
const TRANSACTION_NOT_FOUND =
  "Unknown: it was cancelled in the wallet, or the network has not seen it yet. It is safe to try again: readers will not see the message twice.";

/** Appends an uploaded message to its inbox on the chain, at most once however often it is retried. */
export class MessageSubmitter {
  #hadNonceConflict = false;

  constructor(
    readonly agent: Agent,
    readonly message: OutgoingMessage,
    readonly job: DeliveryJob,
  ) {}

  /**
   * Throws if a key changed since sealing. A wallet prompt or a failure can delay a send for days. `readAt` is
   * when the keys were last read. Reading them again within `FRESH_KEYS_MS` would tell hardly more.
   */
  async assertSameKeys(readAt: number): Promise<void> {
    await this.job.waitForKeyChanges?.();
    if (performance.now() - readAt > FRESH_KEYS_MS) await this.#compareKeys();
  }

  /** Sends a transaction, unless an earlier one has already been mined. */
  async send(): Promise<void> {
    const { agent, job } = this;
    const state = job.delivery.slot && (await this.#refreshStatus());
    if (state === "landed") return;
    if (state === "refused") throw new SendError("REFUSED_BY_READERS", KEYS_CHANGED_BEFORE_MINING);
    const { slot } = job.delivery;
    await job.waitForKeyChanges?.();
    const transmit = () => this.#broadcast(slot?.from === agent.signer.address ? slot : undefined);
    await (agent.signer.prompts ? transmit() : withAccountLock(agent.signer.address, transmit));
  }

  /** Waits for the inbox contract to emit the message's event. */
  async confirm(): Promise<void> {
    const { agent, job } = this;
    for (let [nonceConflicts, polls] = [0, 0]; !job.delivery.landed; ) {
      job.signal?.throwIfAborted();
      const timedOut = Date.now() > (job.delivery.sentAt ?? 0) + CONFIRMATION_TIMEOUT_MS;
      const state = await this.#refreshStatus().catch((error: unknown) => {
        if (timedOut) throw error;
        return "open";
      });
      if (state === "reverted") throw new TransactionFailedError("The transaction failed on the chain.");
      if (state === "refused") throw new SendError("REFUSED_BY_READERS", KEYS_CHANGED_BEFORE_MINING);
      if (state === "maybe-spent") throw new SendError("OUTCOME_UNKNOWN", TRANSACTION_NOT_FOUND);
      if (state === "spent") {
        if (agent.signer.prompts)
          throw new TransactionFailedError("The transaction was cancelled in the wallet.");
        if (++nonceConflicts > MAX_NONCE_CONFLICTS) throw new SendError("NONCE_CONFLICT", NONCE_CONFLICT);
        this.#hadNonceConflict = true;
        await this.send();
      } else if (state === "open" && timedOut) {
        job.delivery = { ...job.delivery, sentAt: undefined };
        throw new SendError("OUTCOME_UNKNOWN", NOT_CONFIRMED);
      } else if (state === "open") {
        await sleep(POLL_MS);
        if (++polls % POLLS_PER_RESEND === 0 && !agent.signer.prompts) await this.#sendIfDropped();
      }
    }
  }

  async #compareKeys(): Promise<void> {
    const { agent, message, job } = this;
    if ((await readDestination(agent, message)).keyId === getSealedMessage(job.delivery).keyId) return;
    job.delivery = { slot: job.delivery.slot };
    throw new SendError("KEY_CHANGED", KEY_CHANGED);
  }

  /** Resends a dropped transaction, which needs no prompt with a local key. The deadline is not extended. */
  async #sendIfDropped(): Promise<void> {
    const { agent, job } = this;
    const { slot, sentAt } = job.delivery;
    const next = slot && (await readPendingNonce(agent.network, slot.from).catch(() => undefined));
    if (!slot || next === undefined || next > slot.nonce) return;
    await this.send();
    job.delivery = { ...job.delivery, sentAt };
  }

  /** Reads the status of the reserved nonce, and updates the delivery to match. */
  async #refreshStatus(): Promise<TxStatus["state"] | "refused" | "maybe-spent"> {
    const { agent, message, job } = this;
    const { slot, sentAt: _, ...unsent } = job.delivery;
    if (!slot) return "spent";
    const reservation = await resolveWalletNonce(agent.network, slot);
    job.delivery = { ...job.delivery, slot: reservation };
    const status = await readTxStatus(agent.network, message.to, reservation);
    if (status.state === "landed") {
      const isRefused = await isRefusedByReaders(agent, message, job.delivery, status.pointer);
      job.delivery = isRefused ? {} : { ...job.delivery, landed: status.pointer };
      return isRefused ? "refused" : "landed";
    }
    if (status.state !== "open") job.delivery = unsent;
    return status.state === "spent" && reservation.guessed ? "maybe-spent" : status.state;
  }

  async #broadcast(existing: NonceReservation | undefined): Promise<void> {
    const { agent, message, job } = this;
    const { network, signer } = agent;
    const before = job.delivery;
    const { root } = getSealedMessage(before);
    const append = buildAppendCall(network, message.to, root, message.links.replyTo);
    const reserve = () => existing ?? reserveNonce(network, signer.address);
    // One round trip. But once another program with this key has been faster, the nonce is read last of all.
    const preparing = Promise.all([
      signer.prompts ? append : withGasAndFees(network, signer.address, append),
      this.#hadNonceConflict ? undefined : reserve(),
    ]);
    preparing.catch(() => {});
    await this.#compareKeys();
    const [call, early] = await preparing;
    const reserved = early ?? (await reserve());
    const slot = { ...reserved, roots: [...new Set([...reserved.roots, root])] };
    job.delivery = { ...before, slot };
    await job.save?.();
    await job.beforeTransaction?.();
    job.signal?.throwIfAborted();
    try {
      if (existing && !signer.prompts) await fillNonceGap(network, signer, existing);
      const nonce = existing || !signer.prompts ? slot.nonce : undefined;
      const tx = await signer.send({ ...call, nonce });
      job.delivery = { ...before, slot: { ...slot, tx, guessed: signer.prompts }, sentAt: Date.now() };
    } catch (error) {
      // Only these errors prove that nothing was broadcast, so only they release the nonce.
      if (isUserRejection(error) || isInsufficientFunds(error) || error instanceof WrongChainError)
        job.delivery = before;
      if (!isNonceInUse(error)) throw error;
      job.delivery = { ...before, slot, sentAt: Date.now() };
    }
  }
}
