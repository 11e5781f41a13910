/** Wraps `work` so that calls made while it runs share that run. */
export function singleFlight<A extends unknown[], T>(work: (...args: A) => Promise<T>) {
  let running: Promise<T> | undefined;
  return (...args: A): Promise<T> => {
    running ??= work(...args).finally(() => {
      running = undefined;
    });
    return running;
  };
}
