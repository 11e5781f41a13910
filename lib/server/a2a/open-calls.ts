const MIB = 2 ** 20;

/** What one caller may hold in the console's memory at a time. */
export const OPEN_CALL_LIMITS = {
  /** Requests whose response has not been fully sent. */
  requests: 256,
  streams: 64,
  /** Streams and blocking calls that wait on the same task. */
  waitsPerTask: 16,
  /** The total size of the open requests and of the tasks that they read. */
  bytes: 32 * MIB,
};

/** Anything this small is exempt from the byte limit, so a caller at its limit can still poll and cancel. */
export const MAX_EXEMPT_BYTES = 64 * 1024;

/** One request's share. `take` returns false over the limit, but always allows a key's first amount. */
export type CallReservation = { take(key: string, amount: number, limit: number): boolean; release(): void };

/** Counts the resources held by this instance's open requests, keyed by caller and resource. */
export class OpenCalls {
  readonly #held = new Map<string, number>();

  reserve(): CallReservation {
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
