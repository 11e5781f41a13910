import { SendError } from "@/lib/protocol/errors";
import type { StepProgress } from "../steps";
import type { SealedStore, StoreWriteOptions } from "../store/sealed-store";
import type { DeliveryState, OutgoingMessage } from "./outgoing-message";

export type OutboxEntry<Meta = unknown> = {
  id: string;
  from: string;
  letter: OutgoingMessage;
  delivery: DeliveryState;
  /** In seconds. */
  createdAt: number;
  /** Set if the delivery has stopped and is waiting for a retry. */
  stopped?: StepProgress;
  /** Send no transaction unless its nonce is stored. Otherwise a full disk does not stop the send. */
  mustPersist?: boolean;
  /** Caller-defined data that is stored with the entry. */
  meta?: Meta;
};

export const OUTBOX_COLLECTION = "outbox";

/** One agent's saved messages, which all tabs or processes of a device share. */
export class OutboxStore<Meta> {
  /** The ids known to have been stored. If one is now missing, another tab has discarded it. */
  readonly #storedIds = new Set<string>();

  constructor(public store: SealedStore) {}

  async ids(): Promise<string[]> {
    return this.store.ids(OUTBOX_COLLECTION);
  }

  async get(id: string): Promise<OutboxEntry<Meta> | undefined> {
    return this.store.get(OUTBOX_COLLECTION, id);
  }

  markStored(id: string): void {
    this.#storedIds.add(id);
  }

  unmarkStored(id: string): void {
    this.#storedIds.delete(id);
  }

  /** The entry as last saved by any tab, or `undefined` if a tab has discarded it. */
  async latest(cached: OutboxEntry<Meta>): Promise<OutboxEntry<Meta> | undefined> {
    return this.#storedIds.has(cached.id) ? this.get(cached.id).catch(() => cached) : cached;
  }

  /** Returns `false`, and saves nothing, if the entry has been discarded. */
  async save(source: OutboxEntry<Meta>): Promise<boolean> {
    const { id, from, letter, delivery, createdAt, stopped, mustPersist, meta } = source;
    const entry = { id, from, letter, delivery, createdAt, stopped, mustPersist, meta };
    if (this.#storedIds.has(id) && !(await this.latest(entry))) return false;
    const isAboutToSend = Boolean(delivery.slot && !delivery.sentAt && !delivery.landed && !stopped);
    // Only the nonce must survive a power cut. With it the chain tells the rest, and without it nothing was sent.
    if (await this.store.put(OUTBOX_COLLECTION, id, entry, { sync: isAboutToSend })) {
      this.#storedIds.add(id);
    } else if (isAboutToSend) {
      if (mustPersist)
        throw new SendError("CANNOT_SAVE", "The message cannot be saved on this device, so it is not sent.");
      // The stored copy lacks the nonce, so a restart would send the message twice.
      if (this.#storedIds.has(id)) await this.remove(id);
    }
    return true;
  }

  async remove(id: string, options?: StoreWriteOptions): Promise<void> {
    this.#storedIds.delete(id);
    await this.store.delete(OUTBOX_COLLECTION, id, options);
  }
}
