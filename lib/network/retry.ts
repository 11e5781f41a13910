import { getRetryAfterMs, isRetryable } from "./errors";

/** An exponential back-off. With `maxMs` equal to `firstMs`, the delay is fixed. */
export type Backoff = { firstMs: number; maxMs: number; factor?: number };

const DEFAULT_BACKOFF: Backoff = { firstMs: 1000, maxMs: 3_600_000 };

/** The delay before a retry, when `retries` have been made already. A server's `Retry-After` can lengthen it. */
export function backoffDelay(
  retries: number,
  { firstMs, maxMs, factor = 2 }: Backoff = DEFAULT_BACKOFF,
  retryAfterMs = 0,
): number {
  return Math.max(
    Math.min(firstMs * factor ** retries, maxMs),
    Math.min(retryAfterMs, DEFAULT_BACKOFF.maxMs),
  );
}

export type RetryOptions = {
  backoff: Backoff;
  /** How many times to try again after the first attempt. There is no limit by default. */
  retryCount?: number;
  shouldRetry?(error: unknown): boolean;
  onRetry?(error: unknown, delayMs: number): void;
  /** Ends the retries. The last attempt's error is thrown. */
  signal?: AbortSignal;
};

/** Runs `attempt` until it succeeds, or fails in a way that a retry would not help. */
export async function withRetry<T>(
  attempt: (retries: number) => Promise<T>,
  { backoff, retryCount = Infinity, shouldRetry = isRetryable, onRetry, signal }: RetryOptions,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await attempt(retries);
    } catch (error) {
      if (retries >= retryCount || signal?.aborted || !shouldRetry(error)) throw error;
      const delayMs = backoffDelay(retries, backoff, getRetryAfterMs(error));
      onRetry?.(error, delayMs);
      await sleep(delayMs, signal);
      if (signal?.aborted) throw error;
    }
  }
}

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
