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
  /** Why it waits to be tried again. */
  stopped?: Progress;
  /** No transaction leaves for it unless the store has the nonce. Otherwise a full disk costs only the saving. */
  mustPersist?: boolean;
  /** What the outbox's user keeps with it. */
  meta?: Meta;
};

export const OUTBOX = "outbox";

/** One agent's saved messages, which all tabs or processes of a device share. */
export class OutboxStore<Meta> {
  /** Those that have reached the store. If one of them is not there, another tab has discarded it. */
  readonly #shared = new Set<string>();

  constructor(public store: SealedStore) {}

  async ids(): Promise<string[]> {
    return this.store.ids(OUTBOX);
  }

  async get(id: string): Promise<OutboxEntry<Meta> | undefined> {
    return this.store.get(OUTBOX, id);
  }

  /** Notes that an entry was read from the store. */
  watch(id: string): void {
    this.#shared.add(id);
  }

  unwatch(id: string): void {
    this.#shared.delete(id);
  }

  /** The message as any tab last saved it, or `undefined` if one has discarded it. */
  async latest(known: OutboxEntry<Meta>): Promise<OutboxEntry<Meta> | undefined> {
    return this.#shared.has(known.id) ? this.get(known.id).catch(() => known) : known;
  }

  /** Gives `false`, and saves nothing, if the message has been discarded. */
  async save(given: OutboxEntry<Meta>): Promise<boolean> {
    const { id, from, letter, delivery, createdAt, stopped, mustPersist, meta } = given;
    const entry = { id, from, letter, delivery, createdAt, stopped, mustPersist, meta };
    if (this.#shared.has(id) && !(await this.latest(entry))) return false;
    if (await this.store.put(OUTBOX, id, entry)) {
      this.#shared.add(id);
    } else if (delivery.slot && !delivery.sentAt && !delivery.landed && !stopped) {
      if (mustPersist) throw new Error("The message cannot be saved on this device, so it is not sent.");
      // A copy without the nonce would be sent a second time.
      if (this.#shared.has(id)) await this.remove(id);
    }
    return true;
  }

  async remove(id: string): Promise<void> {
    this.#shared.delete(id);
    await this.store.delete(OUTBOX, id);
  }
}
