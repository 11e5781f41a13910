const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 3_600_000;

/** How long to leave something alone that has already failed `attempts` times. */
export const retryDelay = (attempts: number): number =>
  Math.min(FIRST_RETRY_MS * 2 ** attempts, LONGEST_RETRY_MS);

/** Waits for `work`, but not past `ms`. Work that takes longer goes on, and its failure is not reported. */
export async function waitAtMost<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeUp = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([work, timeUp]).finally(() => clearTimeout(timer));
}
