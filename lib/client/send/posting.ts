import { isDeclined, isOutOfGas } from "@/lib/network/errors";
import { appendCall } from "@/lib/network/inbox";
import { sleep } from "@/lib/network/pacing";
import {
  CONFIRMATION_TIMEOUT_MS,
  inTurn,
  isNonceInUse,
  TransactionFailedError,
  WrongChainError,
} from "@/lib/network/signer";
import type { Agent } from "../agent";
import { readDestination } from "./destination";
import { isRefusedByReaders } from "./landing";
import { type Job, type Letter, sealedPart } from "./letter";
import { closeGapBefore, type Fate, nextNonce, readFate, type Slot, takeSlot, withTrueNonce } from "./slot";

const POLL_MS = 500;
const POLLS_A_RESEND = 6;
/** How many times another program with the same key may take the nonce before the send fails. */
const CONTESTS = 50;

const LANDED_TOO_LATE =
  "Keys or members changed before this message was mined, so readers refuse it. Try again to re-seal it.";
const NEVER_SEEN =
  "Unknown: it was cancelled in the wallet, or the network has not seen it yet. It is safe to try again: readers will not see the message twice.";

export class KeyChangedError extends Error {
  override name = "KeyChangedError";
}

/** Appends an uploaded message to its inbox on the chain, at most once however often it is retried. */
export class Posting {
  constructor(
    readonly agent: Agent,
    readonly letter: Letter,
    readonly job: Job,
  ) {}

  /** Throws if a key changed since sealing. A wallet prompt or a failure can delay a send for days. */
  async assertSameKeys(): Promise<void> {
    const { agent, letter, job } = this;
    await job.hold?.();
    if ((await readDestination(agent, letter)).keyId === sealedPart(job.delivery).keyId) return;
    job.delivery = { slot: job.delivery.slot };
    throw new KeyChangedError("A key changed while this message was being sent. Try again to re-seal it.");
  }

  /** Sends a transaction, unless an earlier one has already been mined. */
  async send(): Promise<void> {
    const { agent, job } = this;
    const state = job.delivery.slot && (await this.#look());
    if (state === "landed") return;
    if (state === "refused") throw new Error(LANDED_TOO_LATE);
    const { slot } = job.delivery;
    await this.assertSameKeys();
    const transmit = () => this.#transmit(slot?.from === agent.signer.address ? slot : undefined);
    await (agent.signer.prompts ? transmit() : inTurn(agent.signer.address, transmit));
  }

  /** Waits for the inbox contract to emit the message's event. */
  async confirm(): Promise<void> {
    const { agent, job } = this;
    for (let [contests, polls] = [0, 0]; !job.delivery.landed; ) {
      job.signal?.throwIfAborted();
      const late = Date.now() > (job.delivery.sentAt ?? 0) + CONFIRMATION_TIMEOUT_MS;
      const state = await this.#look().catch((error: unknown) => {
        if (late) throw error;
        return "open";
      });
      if (state === "reverted") throw new TransactionFailedError("The transaction failed on the chain.");
      if (state === "refused") throw new Error(LANDED_TOO_LATE);
      if (state === "spent" || state === "maybe-spent") {
        if (state === "maybe-spent") throw new Error(NEVER_SEEN);
        if (agent.signer.prompts)
          throw new TransactionFailedError("The transaction was cancelled in the wallet.");
        if (++contests > CONTESTS)
          throw new Error("Another program is sending from this account. Stop it, and try again.");
        await this.send();
      } else if (state === "open" && late) {
        job.delivery = { ...job.delivery, sentAt: undefined };
        throw new Error(
          "Unknown: the network has not confirmed this in three minutes, and may have dropped it. Trying again cannot send it twice.",
        );
      } else if (state === "open") {
        await sleep(POLL_MS);
        if (++polls % POLLS_A_RESEND === 0 && !agent.signer.prompts) await this.#sendIfDropped();
      }
    }
  }

  /** Resends a dropped transaction, which needs no prompt with a local key. The deadline is not extended. */
  async #sendIfDropped(): Promise<void> {
    const { agent, job } = this;
    const { slot, sentAt } = job.delivery;
    const next = slot && (await nextNonce(agent.network, slot.from).catch(() => undefined));
    if (!slot || next === undefined || next > slot.nonce) return;
    await this.send();
    job.delivery = { ...job.delivery, sentAt };
  }

  /** Reads the status of the reserved nonce, and updates the delivery to match. */
  async #look(): Promise<Fate["state"] | "refused" | "maybe-spent"> {
    const { agent, letter, job } = this;
    const { slot, sentAt: _, ...unsent } = job.delivery;
    if (!slot) return "spent";
    const known = await withTrueNonce(agent.network, slot);
    job.delivery = { ...job.delivery, slot: known };
    const fate = await readFate(agent.network, letter.to, known);
    if (fate.state === "landed" && (await isRefusedByReaders(agent, letter, job.delivery, fate.pointer))) {
      job.delivery = {};
      return "refused";
    }
    if (fate.state === "landed") job.delivery = { ...job.delivery, landed: fate.pointer };
    else if (fate.state !== "open") job.delivery = unsent;
    return fate.state === "spent" && known.guessed ? "maybe-spent" : fate.state;
  }

  async #transmit(held: Slot | undefined): Promise<void> {
    const { agent, letter, job } = this;
    const { network, signer } = agent;
    const before = job.delivery;
    const { root } = sealedPart(before);
    const taken = held ?? (await takeSlot(network, signer.address));
    const slot = { ...taken, roots: [...new Set([...taken.roots, root])] };
    job.delivery = { ...before, slot };
    await job.save?.();
    await job.beforeTransaction?.();
    job.signal?.throwIfAborted();
    try {
      if (held && !signer.prompts) await closeGapBefore(network, signer, held);
      const nonce = held || !signer.prompts ? slot.nonce : undefined;
      const tx = await signer.send({ ...appendCall(network, letter.to, root, letter.links.replyTo), nonce });
      job.delivery = { ...before, slot: { ...slot, tx, guessed: signer.prompts }, sentAt: Date.now() };
    } catch (error) {
      // Only these errors prove that nothing was broadcast, so only they release the nonce.
      if (isDeclined(error) || isOutOfGas(error) || error instanceof WrongChainError) job.delivery = before;
      if (!isNonceInUse(error)) throw error;
      job.delivery = { ...before, slot, sentAt: Date.now() };
    }
  }
}
