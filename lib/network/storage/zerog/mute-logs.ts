// biome-ignore-all lint/suspicious/noConsole: it prints nothing of its own
import { AsyncLocalStorage } from "node:async_hooks";

const muted = new AsyncLocalStorage<true>();
let filter: typeof console.log | undefined;

/** Mutes `console.log` only within the async context of `work`, because 0G's SDK logs every step. */
export function withMutedLogs<T>(work: () => Promise<T>): Promise<T> {
  if (console.log !== filter) {
    const { log } = console;
    filter = (...parts) => muted.getStore() ?? log(...parts);
    console.log = filter;
  }
  return muted.run(true, work);
}
