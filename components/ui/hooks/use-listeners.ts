import { useEffect, useEffectEvent } from "react";

export function useEventListener<E extends Event>(
  target: EventTarget,
  type: string,
  handle: (event: E) => void,
) {
  const listener = useEffectEvent((event: Event) => handle(event as E));
  useEffect(() => {
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  }, [target, type]);
}

/** Calls `onTick` every `ms`, or never if `ms` is false. */
export function useInterval(onTick: () => void, ms: number | false): void {
  const tick = useEffectEvent(onTick);
  useEffect(() => {
    const timer = ms ? setInterval(() => tick(), ms) : undefined;
    return () => clearInterval(timer);
  }, [ms]);
}
