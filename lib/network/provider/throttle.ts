import pLimit from "p-limit";
import type { EIP1193RequestFn, Transport } from "viem";
import { getRetryAfterMs, isQueryTooLarge, isRateLimited, isUnreachable } from "../errors";
import { backoffDelay, NO_DELAY, sleep, withRetry } from "../retry";

const MAX_CONCURRENCY = 200;
export const MAX_RPC_BACKOFF_MS = 60_000;
const BACKOFF = { firstMs: 250, maxMs: MAX_RPC_BACKOFF_MS, maxRetryAfterMs: MAX_RPC_BACKOFF_MS };
/** A call that is rate-limited this many times in a row fails, so that its caller can report it. */
const MAX_ATTEMPTS = 8;

/** A network error is retried once, because a keep-alive connection may just have been closed. */
const shouldRetry = (error: unknown, retries: number): boolean =>
  isRateLimited(error) || (retries === 0 && isUnreachable(error) && !isQueryTooLarge(error));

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
    pausedUntil = Date.now() + backoffDelay(pauses++, BACKOFF, getRetryAfterMs(error));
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

  // The retries add no delay of their own, since `attempt` waits for the pause that all calls share.
  const retry = { backoff: NO_DELAY, retryCount: MAX_ATTEMPTS - 1, shouldRetry };

  return (options) => {
    const inner = transport(options);
    const request: EIP1193RequestFn = (call, overrides) =>
      withRetry(() => limit(() => attempt(() => inner.request(call, overrides))), retry);
    return { ...inner, request };
  };
}
