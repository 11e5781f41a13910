import { type Context, createContext, use } from "react";

/** A context that has no default, and the hook that reads it. */
export function requiredContext<T>(name: string): [Context<T | undefined>, () => T] {
  const context = createContext<T | undefined>(undefined);
  // biome-ignore lint/correctness/noComponentHookFactories: it runs once for each context, as a module loads
  function useValue(): T {
    const value = use(context);
    if (value === undefined) throw new Error(`${name} is used outside its provider.`);
    return value;
  }
  return [context, useValue];
}
