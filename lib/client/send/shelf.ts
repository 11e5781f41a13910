import type { Identity } from "../agent";
import type { PrivateStore } from "../private-store";
import type { Progress } from "../steps";
import type { Delivery, Letter } from "./letter";

export type Saved = {
  id: string;
  from: string;
  letter: Letter;
  delivery: Delivery;
  createdAt: number;
  /** Why it waits for a person. */
  stopped?: Progress;
};

const SHELF = "outbox";

/** The outbox's saved messages, which all tabs share. A store that fails costs the saving, and never the send. */
export class Shelf {
  readonly #store: PrivateStore;
  /** Those that have reached the store. If one of them is not there, another tab has discarded it. */
  readonly #shared = new Set<string>();

  constructor(store: PrivateStore) {
    this.#store = store;
  }

  /** Oldest first. */
  async list(identity: Identity, isWanted: (id: string) => boolean): Promise<Saved[]> {
    const ids = (await this.#store.ids(identity.name, SHELF)).filter(isWanted);
    const found = await Promise.all(ids.map((id) => this.#store.get<Saved>(identity, SHELF, id)));
    const all = found.filter((saved) => saved !== undefined);
    for (const { id } of all) this.#shared.add(id);
    return all.sort((a, b) => a.createdAt - b.createdAt);
  }

  /** The message as any tab last saved it, or `undefined` if one has discarded it. */
  async latest(identity: Identity, known: Saved): Promise<Saved | undefined> {
    if (!this.#shared.has(known.id)) return known;
    return this.#store.get<Saved>(identity, SHELF, known.id).catch(() => known);
  }

  /** Gives `false`, and saves nothing, if the message has been discarded. */
  async save(
    identity: Identity,
    { id, from, letter, delivery, createdAt, stopped }: Saved,
  ): Promise<boolean> {
    const saved = { id, from, letter, delivery, createdAt, stopped };
    if (this.#shared.has(id) && !(await this.latest(identity, saved))) return false;
    try {
      await this.#store.put(identity, SHELF, id, saved);
      this.#shared.add(id);
    } catch {
      // A copy that is behind would be sent a second time.
      if (this.#shared.has(id)) await this.remove(saved);
      this.#shared.delete(id);
    }
    return true;
  }

  remove({ from, id }: Saved): Promise<void> {
    return this.#store.delete(from, SHELF, id);
  }
}
