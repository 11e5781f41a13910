import pLimit from "p-limit";
import type { EIP1193RequestFn, Transport } from "viem";
import { isRateLimited, isUnreachable, mayBeTooLarge, pauseAskedBy } from "./errors";

const MOST_AT_ONCE = 200;
const FIRST_PAUSE_MS = 250;
export const LONGEST_PAUSE_MS = 60_000;
/** A call that is rate-limited this many times in a row fails, so that its caller can report it. */
const ATTEMPTS = 8;

/** Resolves early, without an error, if `signal` aborts. */
export const sleep = (ms: number, signal?: AbortSignal): Promise<void> =>
  new Promise((resolve) => {
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });

/**
 * Adapts a transport to rate limits. A 429 pauses all calls, for the longer of `Retry-After` and an
 * exponential back-off, and halves the concurrency. Successful calls gradually raise it again.
 */
export function paced(transport: Transport): Transport {
  const turn = pLimit(MOST_AT_ONCE);
  let [pausedUntil, pauses, answers] = [0, 0, 0];

  function giveWay(error: unknown): void {
    // A burst of calls that are all rate-limited counts as one back-off.
    if (Date.now() < pausedUntil) return;
    const pause = Math.max(pauseAskedBy(error) ?? 0, FIRST_PAUSE_MS * 2 ** pauses++);
    pausedUntil = Date.now() + Math.min(pause, LONGEST_PAUSE_MS);
    turn.concurrency = Math.ceil(Math.min(turn.concurrency, turn.activeCount) / 2);
    answers = 0;
  }

  async function attempt<T>(call: () => Promise<T>): Promise<T> {
    while (Date.now() < pausedUntil) await sleep(pausedUntil - Date.now());
    try {
      const result = await call();
      pauses = 0;
      if (turn.concurrency < MOST_AT_ONCE && ++answers % turn.concurrency === 0) turn.concurrency++;
      return result;
    } catch (error) {
      if (isRateLimited(error)) giveWay(error);
      throw error;
    }
  }

  async function persist<T>(call: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await turn(() => attempt(call));
      } catch (error) {
        // Retry a network error once, because a keep-alive connection may just have been closed.
        const again = tries === 1 && isUnreachable(error) && !mayBeTooLarge(error);
        if (!again && !(isRateLimited(error) && tries < ATTEMPTS)) throw error;
      }
    }
  }

  return (options) => {
    const inner = transport(options);
    const request: EIP1193RequestFn = (call, overrides) => persist(() => inner.request(call, overrides));
    return { ...inner, request };
  };
}
