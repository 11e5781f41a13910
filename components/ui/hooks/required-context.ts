import { type Context, createContext, use } from "react";

/** Returns a context with no default value, and a hook that throws outside its provider. */
export function createRequiredContext<T>(name: string): [Context<T | undefined>, () => T] {
  const context = createContext<T | undefined>(undefined);
  // biome-ignore lint/correctness/noComponentHookFactories: it runs once per context, at import
  function useValue(): T {
    const value = use(context);
    if (value === undefined) throw new Error(`${name} is used outside its provider.`);
    return value;
  }
  return [context, useValue];
}
