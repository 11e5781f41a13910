import { toHermesError } from "@/lib/network/errors";

/**
 * Makes every method of `targets` reject with `toHermesError`'s result. A transport cannot do this, because
 * viem wraps whatever a transport throws in errors of its own.
 */
export function translateRejections(...targets: object[]): void {
  for (const target of targets)
    for (const [name, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(target))) {
      if (name === "constructor" || typeof method !== "function") continue;
      Reflect.set(target, name, function (this: unknown, ...args: unknown[]) {
        const result: unknown = method.apply(this, args);
        return result instanceof Promise
          ? result.catch((error) => Promise.reject(toHermesError(error)))
          : result;
      });
    }
}
