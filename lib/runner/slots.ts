import pLimit, { type LimitFunction } from "p-limit";
import { TurnError } from "./backend";

/** A waiting turn holds no slot, but it may hold a process. */
const MAX_WAITING_TURNS = 64;

/** One turn's claim on a slot. */
export type Slot = {
  /** Gives the slot up until `wait` has ended, and every other wait of this turn too. */
  releaseDuring<T>(wait: () => Promise<T>): Promise<T>;
  release(): void;
};

/** Limits how many turns work at once. Turns that wait for others do not count, so they cannot deadlock. */
export class SlotPool {
  readonly #limit: LimitFunction;
  #waitingTurns = 0;

  constructor(
    size: number,
    readonly onFree: () => void,
  ) {
    this.#limit = pLimit(size);
  }

  get free(): number {
    return this.#limit.concurrency - this.#limit.activeCount - this.#limit.pendingCount;
  }

  /** Once `signal` aborts, a wait ends without taking a slot again, so that its turn can end at once. */
  async acquire(signal: AbortSignal): Promise<Slot> {
    let held = this.#take();
    await held;
    let waits = 0;
    let isReleased = false;
    const giveUp = () => void held.then((release) => release());
    return {
      releaseDuring: async (wait) => {
        if (waits === 0 && this.#waitingTurns >= MAX_WAITING_TURNS)
          throw new TurnError(`${MAX_WAITING_TURNS} of this agent's turns are waiting already.`);
        if (waits++ === 0) {
          this.#waitingTurns++;
          giveUp();
        }
        try {
          return await wait();
        } finally {
          if (--waits === 0) this.#waitingTurns--;
          if (waits === 0 && !isReleased && !signal.aborted) {
            held = this.#take();
            await held;
          }
        }
      },
      release() {
        isReleased = true;
        giveUp();
      },
    };
  }

  #take(): Promise<() => void> {
    return new Promise((granted) => {
      void this.#limit(() => new Promise<void>(granted)).finally(this.onFree);
    });
  }
}
