// The command's bundle and Next's each have a copy of this module, and both must count in one map.
const KEY = Symbol.for("hermes-console.reservations");
const totals: Map<string, number> = Reflect.get(globalThis, KEY) ?? new Map();
Reflect.set(globalThis, KEY, totals);

/** One request's share of limits that all of this process's requests count against, such as bytes in memory. */
export class QuotaReservation {
  readonly #taken = new Map<string, number>();
  #released = false;

  /** Returns false if `amount` would put the total for `key` over `limit`. A key's first amount always fits. */
  take(key: string, amount: number, limit: number): boolean {
    const total = totals.get(key) ?? 0;
    if (this.#released || (total > 0 && total + amount > limit)) return false;
    totals.set(key, total + amount);
    this.#taken.set(key, (this.#taken.get(key) ?? 0) + amount);
    return true;
  }

  release(): void {
    this.#released = true;
    for (const [key, amount] of this.#taken) {
      const total = (totals.get(key) ?? 0) - amount;
      if (total > 0) totals.set(key, total);
      else totals.delete(key);
    }
    this.#taken.clear();
  }
}
