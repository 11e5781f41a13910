import { getRetryAfterMs, isRetryable } from "./errors";

/** An exponential back-off. A server's `Retry-After` can lengthen a delay, up to `maxRetryAfterMs`. */
export type Backoff = { firstMs: number; maxMs: number; factor?: number; maxRetryAfterMs?: number };

const HOUR_MS = 3_600_000;

export const DEFAULT_BACKOFF: Backoff = { firstMs: 1000, maxMs: HOUR_MS };
export const NO_DELAY: Backoff = { firstMs: 0, maxMs: 0, maxRetryAfterMs: 0 };
export const fixedDelay = (ms: number): Backoff => ({ firstMs: ms, maxMs: ms });

/** The delay before a retry, when `retries` have been made already. */
export function backoffDelay(
  retries: number,
  { firstMs, maxMs, factor = 2, maxRetryAfterMs = HOUR_MS }: Backoff = DEFAULT_BACKOFF,
  retryAfterMs = 0,
): number {
  return Math.max(Math.min(firstMs * factor ** retries, maxMs), Math.min(retryAfterMs, maxRetryAfterMs));
}

export type RetryOptions = {
  backoff: Backoff;
  /** How many times to try again after the first attempt. There is no limit by default. */
  retryCount?: number;
  shouldRetry?(error: unknown, retries: number): boolean;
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
      if (retries >= retryCount || signal?.aborted || !shouldRetry(error, retries)) throw error;
      const delayMs = backoffDelay(retries, backoff, getRetryAfterMs(error));
      onRetry?.(error, delayMs);
      if (delayMs > 0) await sleep(delayMs, signal);
      if (signal?.aborted) throw error;
    }
  }
}

/** Repeats a poll or a compare-and-swap until it returns a result. Returns `undefined` if none ever does. */
export async function retryUntil<T>(
  attempt: () => Promise<T | false | undefined>,
  { backoff, retryCount = Infinity }: Pick<RetryOptions, "backoff" | "retryCount">,
): Promise<T | undefined> {
  for (let retries = 0; ; retries++) {
    const result = await attempt();
    if (result || retries >= retryCount) return result || undefined;
    if (backoff.firstMs > 0) await sleep(backoffDelay(retries, backoff));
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
