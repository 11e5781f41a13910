import type { SealedStore } from "../store/sealed-store";
import type { TimedSettingsChange } from "./changes";

const COLLECTION = "settings changes";

export type QueuedChange = TimedSettingsChange & { id: string };

/** Settings changes that the console has not confirmed, one row each, shared by all tabs and processes. */
export class SettingsChangeQueue {
  readonly #store: () => SealedStore;
  #changes = new Map<string, QueuedChange>();
  /** The ids known to be in the store. If one is now missing, another tab has saved it to the console. */
  readonly #stored = new Set<string>();

  constructor(store: () => SealedStore) {
    this.#store = store;
  }

  /** The changes found by the last `load` and those added here since, oldest first. */
  get changes(): QueuedChange[] {
    return [...this.#changes.values()].sort((a, b) => a.at - b.at || (a.id < b.id ? -1 : 1));
  }

  /** Whether every change is stored, and so will outlast this page or process. */
  get isDurable(): boolean {
    return [...this.#changes.keys()].every((id) => this.#stored.has(id));
  }

  /** Adds or replaces a change. It appears in `changes` before the write finishes. */
  async put(queued: QueuedChange): Promise<void> {
    this.#changes.set(queued.id, queued);
    if (await this.#store().put(COLLECTION, queued.id, queued)) this.#stored.add(queued.id);
  }

  async load(): Promise<void> {
    const before = [...this.#stored];
    const ids = new Set(await this.#store().ids(COLLECTION));
    for (const id of before) if (!ids.has(id)) this.#forget(id);
    for (const id of ids) {
      if (this.#changes.has(id)) continue;
      const queued = await this.#store().get<QueuedChange>(COLLECTION, id);
      if (!queued) continue;
      this.#changes.set(id, queued);
      this.#stored.add(id);
    }
  }

  async remove(saved: QueuedChange[]): Promise<void> {
    for (const { id } of saved) this.#forget(id);
    // A failed delete is harmless, because changes are idempotent.
    await Promise.allSettled(saved.map(async ({ id }) => this.#store().delete(COLLECTION, id)));
  }

  #forget(id: string): void {
    this.#changes.delete(id);
    this.#stored.delete(id);
  }
}
