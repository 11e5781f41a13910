const MAX_BACKOFF_MS = 8000;

export type Poller = {
  /** Runs the next round at once. */
  wake(): void;
  /** Resolves when the current round has finished. */
  stop(): Promise<void>;
};

/** Runs `round` repeatedly, never concurrently, with exponential back-off while it fails. */
export function startPolling(
  round: () => Promise<void>,
  { everyMs, onError }: { everyMs: number; onError(error: unknown): void },
): Poller {
  let stopped = false;
  let woken = false;
  let interrupt = () => {};

  async function loop(): Promise<void> {
    for (let failures = 0; !stopped; ) {
      woken = false;
      try {
        await round();
        failures = 0;
      } catch (error) {
        failures++;
        if (!stopped) onError(error);
      }
      if (woken) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(
          resolve,
          Math.min(everyMs * 2 ** failures, Math.max(everyMs, MAX_BACKOFF_MS)),
        );
        interrupt = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }

  const running = loop();
  const wake = () => {
    woken = true;
    interrupt();
  };
  return {
    wake,
    stop() {
      stopped = true;
      wake();
      return running;
    },
  };
}
