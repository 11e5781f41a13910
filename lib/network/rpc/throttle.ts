import pLimit from "p-limit";
import type { EIP1193RequestFn, Transport } from "viem";
import { getRetryAfterMs, isQueryTooLarge, isRateLimited, isUnreachable } from "../errors";
import { sleep } from "../retry";

const MAX_CONCURRENCY = 200;
const MIN_BACKOFF_MS = 250;
export const MAX_RPC_BACKOFF_MS = 60_000;
/** A call that is rate-limited this many times in a row fails, so that its caller can report it. */
const MAX_ATTEMPTS = 8;

/**
 * Adapts a transport to rate limits. A 429 pauses all calls, for the longer of `Retry-After` and an
 * exponential back-off, and halves the concurrency. Successful calls gradually raise it again.
 */
export function throttleTransport(transport: Transport): Transport {
  const limit = pLimit(MAX_CONCURRENCY);
  let [pausedUntil, pauses, successes] = [0, 0, 0];

  function backOff(error: unknown): void {
    // A burst of calls that are all rate-limited counts as one back-off.
    if (Date.now() < pausedUntil) return;
    const pause = Math.max(getRetryAfterMs(error) ?? 0, MIN_BACKOFF_MS * 2 ** pauses++);
    pausedUntil = Date.now() + Math.min(pause, MAX_RPC_BACKOFF_MS);
    limit.concurrency = Math.ceil(Math.min(limit.concurrency, limit.activeCount) / 2);
    successes = 0;
  }

  async function attempt<T>(call: () => Promise<T>): Promise<T> {
    while (Date.now() < pausedUntil) await sleep(pausedUntil - Date.now());
    try {
      const result = await call();
      pauses = 0;
      if (limit.concurrency < MAX_CONCURRENCY && ++successes % limit.concurrency === 0) limit.concurrency++;
      return result;
    } catch (error) {
      if (isRateLimited(error)) backOff(error);
      throw error;
    }
  }

  async function callWithRetry<T>(call: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await limit(() => attempt(call));
      } catch (error) {
        // Retry a network error once, because a keep-alive connection may just have been closed.
        const retryConnection = tries === 1 && isUnreachable(error) && !isQueryTooLarge(error);
        if (!retryConnection && !(isRateLimited(error) && tries < MAX_ATTEMPTS)) throw error;
      }
    }
  }

  return (options) => {
    const inner = transport(options);
    const request: EIP1193RequestFn = (call, overrides) =>
      callWithRetry(() => inner.request(call, overrides));
    return { ...inner, request };
  };
}
