import type { Progress } from "../steps";
import type { SealedStore } from "../store/sealed-store";
import type { Delivery, Letter } from "./letter";

export type OutboxEntry<Meta = unknown> = {
  id: string;
  from: string;
  letter: Letter;
  delivery: Delivery;
  /** In seconds. */
  createdAt: number;
  /** Set if the delivery has stopped and is waiting for a retry. */
  stopped?: Progress;
  /** Send no transaction unless its nonce is stored. Otherwise a full disk does not stop the send. */
  mustPersist?: boolean;
  /** Caller-defined data that is stored with the entry. */
  meta?: Meta;
};

export const OUTBOX = "outbox";

/** One agent's saved messages, which all tabs or processes of a device share. */
export class OutboxStore<Meta> {
  /** The ids known to have been stored. If one is now missing, another tab has discarded it. */
  readonly #shared = new Set<string>();

  constructor(public store: SealedStore) {}

  async ids(): Promise<string[]> {
    return this.store.ids(OUTBOX);
  }

  async get(id: string): Promise<OutboxEntry<Meta> | undefined> {
    return this.store.get(OUTBOX, id);
  }

  watch(id: string): void {
    this.#shared.add(id);
  }

  unwatch(id: string): void {
    this.#shared.delete(id);
  }

  /** The entry as last saved by any tab, or `undefined` if a tab has discarded it. */
  async latest(known: OutboxEntry<Meta>): Promise<OutboxEntry<Meta> | undefined> {
    return this.#shared.has(known.id) ? this.get(known.id).catch(() => known) : known;
  }

  /** Returns `false`, and saves nothing, if the entry has been discarded. */
  async save(given: OutboxEntry<Meta>): Promise<boolean> {
    const { id, from, letter, delivery, createdAt, stopped, mustPersist, meta } = given;
    const entry = { id, from, letter, delivery, createdAt, stopped, mustPersist, meta };
    if (this.#shared.has(id) && !(await this.latest(entry))) return false;
    if (await this.store.put(OUTBOX, id, entry)) {
      this.#shared.add(id);
    } else if (delivery.slot && !delivery.sentAt && !delivery.landed && !stopped) {
      if (mustPersist) throw new Error("The message cannot be saved on this device, so it is not sent.");
      // The stored copy lacks the nonce, so a restart would send the message twice.
      if (this.#shared.has(id)) await this.remove(id);
    }
    return true;
  }

  async remove(id: string): Promise<void> {
    this.#shared.delete(id);
    await this.store.delete(OUTBOX, id);
  }
}
