const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 3_600_000;

/** Exponential back-off: the milliseconds to wait after `attempts` failures. */
export const backoffDelay = (attempts: number): number =>
  Math.min(FIRST_RETRY_MS * 2 ** attempts, MAX_RETRY_MS);

/** Resolves with `undefined` after `ms`. `work` is not cancelled, and a later failure is ignored. */
export async function waitAtMost<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeUp = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([work, timeUp]).finally(() => clearTimeout(timer));
}
