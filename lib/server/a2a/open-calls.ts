const MIB = 2 ** 20;

/** What one caller may hold in the console's memory at a time. */
export const OPEN_LIMITS = {
  /** Requests that have not been answered in full. */
  requests: 256,
  streams: 64,
  /** Streams and blocking calls that join one task. */
  waitsPerTask: 16,
  /** The size of those requests, and of the tasks that they are about. */
  bytes: 32 * MIB,
};

/** What is this small is never refused for its size, so that a caller at its limit can still poll and cancel. */
export const SMALL_BYTES = 64 * 1024;

/** What one request holds. `take` refuses an amount that would pass the limit, unless nothing is held yet. */
export type Reservation = { take(key: string, amount: number, limit: number): boolean; release(): void };

/** Counts what the open requests on this instance hold, under keys that name a caller and a resource. */
export class OpenCalls {
  readonly #held = new Map<string, number>();

  reserve(): Reservation {
    const taken: [key: string, amount: number][] = [];
    let released = false;
    return {
      take: (key, amount, limit) => {
        const held = this.#held.get(key) ?? 0;
        if (released || (held > 0 && held + amount > limit)) return false;
        taken.push([key, amount]);
        this.#add(key, amount);
        return true;
      },
      release: () => {
        released = true;
        for (const [key, amount] of taken.splice(0)) this.#add(key, -amount);
      },
    };
  }

  #add(key: string, amount: number): void {
    const held = (this.#held.get(key) ?? 0) + amount;
    if (held > 0) this.#held.set(key, held);
    else this.#held.delete(key);
  }
}
