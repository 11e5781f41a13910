import { type BlockRange, mergeBlockRanges, rangeSize } from "./block-ranges";

const CONCURRENCY = 32;
/** Most providers allow this range, so the newest blocks arrive before the real limit has been learnt. */
const FIRST_WINDOW_BLOCKS = 1000;
/** A result limit or a transient error can shrink the window too far, so a wider one is retried. */
const SUCCESSES_BEFORE_GROWTH = 64;

/** The provider rejected a window, because it was too wide or for an unclear reason. */
export type LogWindowRefusal = { message: string; error: unknown };

/** Learns the widest block range that a provider accepts in `eth_getLogs`. */
export class AdaptiveLogWindow {
  #size = Number.POSITIVE_INFINITY;
  #widestAccepted = 0;
  #successes = 0;

  get blocks(): number {
    return this.#size;
  }

  /**
   * Calls `read` on windows that together cover `ranges`, newest first and concurrently. A refused window is
   * split and retried. If `read` returns "dropped", the provider has pruned that window, so all older ones
   * are skipped. No new window starts once `shouldStop` returns true.
   */
  async readRanges(
    ranges: BlockRange[],
    read: (window: BlockRange) => Promise<LogWindowRefusal | "dropped" | undefined>,
    shouldStop: () => boolean = () => false,
  ): Promise<void> {
    let queue = mergeBlockRanges(ranges).map((range) => ({ ...range, most: Number.POSITIVE_INFINITY }));
    const running = new Set<Promise<void>>();
    const failures: unknown[] = [];
    let firstSize = this.#widestAccepted > 0 ? Number.POSITIVE_INFINITY : FIRST_WINDOW_BLOCKS;

    const attempt = async (window: BlockRange) => {
      const refusal = await read(window);
      if (!refusal) return this.#onAccepted(rangeSize(window));
      if (failures.length > 0) return;
      if (refusal === "dropped") {
        queue = queue.filter(({ to }) => to > window.to);
        return;
      }
      if (rangeSize(window) === 1) {
        // Even one block fails, so the range was not the cause. Forget the learnt limit.
        this.#size = this.#widestAccepted || Number.POSITIVE_INFINITY;
        return void failures.push(refusal.error);
      }
      queue.push({ ...window, most: this.#onRefused(rangeSize(window), refusal.message) });
      queue.sort((a, b) => a.from - b.from);
    };

    do {
      while (running.size < CONCURRENCY && failures.length === 0 && !shouldStop()) {
        const range = queue.pop();
        if (!range) break;
        const from = Math.max(range.from, range.to - Math.min(this.#nextSize(), range.most, firstSize) + 1);
        firstSize = Number.POSITIVE_INFINITY;
        if (from > range.from) queue.push({ ...range, to: from - 1 });
        const query: Promise<void> = attempt({ from, to: range.to })
          .catch((error: unknown) => void failures.push(error))
          .finally(() => running.delete(query));
        running.add(query);
      }
      if (running.size > 0) await Promise.race(running);
    } while (running.size > 0 || (queue.length > 0 && failures.length === 0 && !shouldStop()));
    if (failures.length > 0) throw failures[0];
  }

  #nextSize(): number {
    if (this.#successes < SUCCESSES_BEFORE_GROWTH) return this.#size;
    this.#successes = 0;
    return 2 * this.#size;
  }

  #onAccepted(size: number): void {
    this.#widestAccepted = Math.max(this.#widestAccepted, size);
    if (size > this.#size) this.#successes = SUCCESSES_BEFORE_GROWTH;
    else if (size === this.#size) this.#successes++;
    this.#size = Math.max(this.#size, size);
  }

  /** Shrinks the window, and returns the size to retry with. */
  #onRefused(size: number, message: string): number {
    // Providers word their limits in many ways, and some state wrong ones, so a number is only a hint.
    const stated = (message.match(/\b\d[\d,]*\b/g) ?? []).map((digits) => Number(digits.replaceAll(",", "")));
    const guesses = stated.filter(
      (blocks) => blocks >= 10 && blocks < size && blocks >= this.#widestAccepted,
    );
    const smaller = guesses.length > 0 ? Math.min(...guesses) : Math.ceil(size / 2);
    this.#size = Math.min(this.#size, Math.max(smaller, this.#widestAccepted));
    return smaller;
  }
}
