import { backoffDelay, sleep } from "@/lib/network/retry";

const MAX_BACKOFF_MS = 8000;
const MAX_WAIT_MS = 10 * 60_000;

export type Poller = {
  /** Runs the next round at once. */
  wake(): void;
  /** Resolves when the current round has finished. */
  stop(): Promise<void>;
};

/** Calls `wake` whenever there may be something new. Returns a function that unsubscribes. */
export type WakeSource = (wake: () => void) => () => void;

type PollOptions = {
  everyMs: number;
  wakeOn?: WakeSource;
  /** Whether `wakeOn` can be relied on for now. If so, a round that succeeds is followed by no poll. */
  canWait?(): boolean;
  onError(error: unknown): void;
};

/** Runs `round` repeatedly, never concurrently, with exponential back-off while it fails. */
export function startPolling(
  round: () => Promise<void>,
  { everyMs, wakeOn, canWait, onError }: PollOptions,
): Poller {
  const backoff = { firstMs: everyMs, maxMs: Math.max(everyMs, MAX_BACKOFF_MS) };
  let stopped = false;
  let wakeUp = new AbortController();

  async function loop(): Promise<void> {
    for (let failures = 0; !stopped; wakeUp = new AbortController()) {
      try {
        await round();
        failures = 0;
      } catch (error) {
        failures++;
        if (!stopped) onError(error);
      }
      const delayMs = failures === 0 && canWait?.() ? MAX_WAIT_MS : backoffDelay(failures, backoff);
      if (!wakeUp.signal.aborted) await sleep(delayMs, wakeUp.signal);
    }
  }

  const wake = () => wakeUp.abort();
  const unsubscribe = wakeOn?.(wake);
  const running = loop();
  return {
    wake,
    stop() {
      stopped = true;
      unsubscribe?.();
      wake();
      return running;
    },
  };
}
