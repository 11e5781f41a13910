import pLimit, { type LimitFunction } from "p-limit";
import { getOrCreate } from "@/lib/client/store/get-or-create";

/** A waiting turn holds no slot, but it may hold a process. */
const MAX_WAITING_TURNS = 64;

/** One turn's claim on a slot. */
export type Slot = {
  /** Gives the slot up until `wait` has ended, and every other wait of this turn too. */
  releaseDuring<T>(wait: () => Promise<T>): Promise<T>;
  release(): void;
};

const freeIn = (limit: LimitFunction): number => limit.concurrency - limit.activeCount - limit.pendingCount;

/** Limits how many turns work at once. Turns that wait for others do not count, so they cannot deadlock. */
export class SlotPool {
  readonly #working: LimitFunction;
  /** Limits the turns that have begun, for each depth. A turn waits only for deeper ones, which have their own room. */
  readonly #begun = new Map<number, LimitFunction>();

  constructor(
    readonly size: number,
    readonly onFree: () => void,
  ) {
    this.#working = pLimit(size);
  }

  get free(): number {
    return Math.min(freeIn(this.#working), freeIn(this.#begunAt(0)));
  }

  /** Once `signal` aborts, a wait ends without taking a slot again, so that its turn can end at once. */
  async acquire(signal: AbortSignal, depth = 0): Promise<Slot> {
    const leave = await this.#take(this.#begunAt(depth));
    let held = this.#take(this.#working);
    await held;
    let waits = 0;
    let isReleased = false;
    const giveUp = () => void held.then((release) => release());
    return {
      releaseDuring: async (wait) => {
        if (waits++ === 0) giveUp();
        try {
          return await wait();
        } finally {
          if (--waits === 0 && !isReleased && !signal.aborted) {
            held = this.#take(this.#working);
            await held;
          }
        }
      },
      release() {
        isReleased = true;
        giveUp();
        leave();
      },
    };
  }

  #begunAt(depth: number): LimitFunction {
    return getOrCreate(this.#begun, depth, () => pLimit(this.size + MAX_WAITING_TURNS));
  }

  #take(limit: LimitFunction): Promise<() => void> {
    return new Promise((granted) => {
      void limit(() => new Promise<void>(granted)).finally(this.onFree);
    });
  }
}
