// biome-ignore-all lint/suspicious/noConsole: it prints nothing of its own
import { AsyncLocalStorage } from "node:async_hooks";

const hushed = new AsyncLocalStorage<true>();
let filter: typeof console.log | undefined;

/** Mutes `console.log` only within the async context of `work`, because 0G's SDK logs every step. */
export function quietly<T>(work: () => Promise<T>): Promise<T> {
  if (console.log !== filter) {
    const { log } = console;
    filter = (...parts) => hushed.getStore() ?? log(...parts);
    console.log = filter;
  }
  return hushed.run(true, work);
}
