// biome-ignore-all lint/suspicious/noConsole: it prints nothing of its own
import { AsyncLocalStorage } from "node:async_hooks";

const hushed = new AsyncLocalStorage<true>();
let filter: typeof console.log | undefined;

/** 0G's SDK narrates each step with `console.log`. This drops what `work` prints so, and nothing else. */
export function quietly<T>(work: () => Promise<T>): Promise<T> {
  if (console.log !== filter) {
    const { log } = console;
    filter = (...parts) => hushed.getStore() ?? log(...parts);
    console.log = filter;
  }
  return hushed.run(true, work);
}
