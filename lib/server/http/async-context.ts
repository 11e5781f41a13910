import { AsyncLocalStorage } from "node:async_hooks";
import type { HttpHandler } from "./server";

const IDLE_MS = 500;

/**
 * Before Node 24, an `AsyncLocalStorage` that has once been used slows down every promise in the process. Next
 * needs its own only during its requests, so they are disabled in between. Each turns itself on again when it
 * is run. Call this before Next is imported, and wrap Next's handler in the result.
 */
export function pauseAsyncContextWhenIdle(): (next: HttpHandler) => HttpHandler {
  const storages = new Set<AsyncLocalStorage<unknown>>();
  // Next takes the class from this global, if there is one.
  Object.assign(globalThis, {
    AsyncLocalStorage: class extends AsyncLocalStorage<unknown> {
      constructor() {
        super();
        storages.add(this);
      }
    },
  });
  let open = 0;
  const timer = setTimeout(() => {
    if (open === 0) for (const storage of storages) storage.disable();
  }, IDLE_MS).unref();
  return (next) => async (request, response) => {
    open++;
    const closed = new Promise((resolve) => response.once("close", resolve));
    try {
      await Promise.all([next(request, response), closed]);
    } finally {
      open--;
      timer.refresh();
    }
  };
}
