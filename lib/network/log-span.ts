import { type BlockRange, merged, sizeOf } from "./ranges";

const QUERIES_AT_ONCE = 32;
/** Most providers allow this range, so the newest blocks arrive before the real limit has been learnt. */
const FIRST_WINDOW = 1000;
/** A result limit or a transient error can shrink the window too far, so a wider one is retried. */
const ANSWERS_BEFORE_WIDER = 64;

/** The provider rejected a window, because it was too wide or for an unclear reason. */
export type SpanRefusal = { message: string; error: unknown };

/** Learns the widest block range that a provider accepts in `eth_getLogs`. */
export class LogSpan {
  #span = Number.POSITIVE_INFINITY;
  #widestAnswered = 0;
  #answers = 0;

  get blocks(): number {
    return this.#span;
  }

  /**
   * Calls `read` on windows that together cover `ranges`, newest first and concurrently. A refused window is
   * split and retried. If `read` returns "dropped", the provider has pruned that window, so all older ones
   * are skipped. No new window starts once `shouldStop` returns true.
   */
  async cover(
    ranges: BlockRange[],
    read: (window: BlockRange) => Promise<SpanRefusal | "dropped" | undefined>,
    enough: () => boolean = () => false,
  ): Promise<void> {
    let waiting = merged(ranges).map((range) => ({ ...range, most: Number.POSITIVE_INFINITY }));
    const running = new Set<Promise<void>>();
    const failures: unknown[] = [];
    let first = this.#widestAnswered > 0 ? Number.POSITIVE_INFINITY : FIRST_WINDOW;

    const attempt = async (window: BlockRange) => {
      const refusal = await read(window);
      if (!refusal) return this.#answered(sizeOf(window));
      if (failures.length > 0) return;
      if (refusal === "dropped") {
        waiting = waiting.filter(({ to }) => to > window.to);
        return;
      }
      if (sizeOf(window) === 1) {
        // Even one block fails, so the range was not the cause. Forget the learnt limit.
        this.#span = this.#widestAnswered || Number.POSITIVE_INFINITY;
        return void failures.push(refusal.error);
      }
      waiting.push({ ...window, most: this.#refused(sizeOf(window), refusal.message) });
      waiting.sort((a, b) => a.from - b.from);
    };

    do {
      while (running.size < QUERIES_AT_ONCE && failures.length === 0 && !enough()) {
        const range = waiting.pop();
        if (!range) break;
        const from = Math.max(range.from, range.to - Math.min(this.#nextSize(), range.most, first) + 1);
        first = Number.POSITIVE_INFINITY;
        if (from > range.from) waiting.push({ ...range, to: from - 1 });
        const query: Promise<void> = attempt({ from, to: range.to })
          .catch((error: unknown) => void failures.push(error))
          .finally(() => running.delete(query));
        running.add(query);
      }
      if (running.size > 0) await Promise.race(running);
    } while (running.size > 0 || (waiting.length > 0 && failures.length === 0 && !enough()));
    if (failures.length > 0) throw failures[0];
  }

  #nextSize(): number {
    if (this.#answers < ANSWERS_BEFORE_WIDER) return this.#span;
    this.#answers = 0;
    return 2 * this.#span;
  }

  #answered(size: number): void {
    this.#widestAnswered = Math.max(this.#widestAnswered, size);
    if (size > this.#span) this.#answers = ANSWERS_BEFORE_WIDER;
    else if (size === this.#span) this.#answers++;
    this.#span = Math.max(this.#span, size);
  }

  /** Shrinks the window, and returns the size to retry with. */
  #refused(size: number, message: string): number {
    // Providers word their limits in many ways, and some state wrong ones, so a number is only a hint.
    const stated = (message.match(/\b\d[\d,]*\b/g) ?? []).map((digits) => Number(digits.replaceAll(",", "")));
    const guesses = stated.filter(
      (blocks) => blocks >= 10 && blocks < size && blocks >= this.#widestAnswered,
    );
    const smaller = guesses.length > 0 ? Math.min(...guesses) : Math.ceil(size / 2);
    this.#span = Math.min(this.#span, Math.max(smaller, this.#widestAnswered));
    return smaller;
  }
}
