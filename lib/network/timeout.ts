/** Resolves to `undefined` if `work` has not settled within `ms`. The work is not cancelled. */
export function raceTimeout<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout>;
  const timeout = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([work, timeout]).finally(() => clearTimeout(timer));
}

/** Like `raceTimeout`, but it rejects with `error` if the time runs out. */
export async function withTimeout<T>(ms: number, work: Promise<T>, error: Error): Promise<T> {
  const settled = await raceTimeout(ms, Promise.all([work]));
  if (!settled) throw error;
  return settled[0];
}
