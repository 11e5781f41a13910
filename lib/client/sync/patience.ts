const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 3_600_000;

/** How long to leave something alone that has already failed `attempts` times. */
export const retryDelay = (attempts: number): number =>
  Math.min(FIRST_RETRY_MS * 2 ** attempts, LONGEST_RETRY_MS);

/** Waits for `work`, but not past `ms`. Work that takes longer goes on, and its failure is not reported. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeUp = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  await Promise.race([work, timeUp]).finally(() => clearTimeout(timer));
}
