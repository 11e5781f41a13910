import { focusManager, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { useSession } from "../unlocked-session";

const IDLE_AFTER_MS = 60_000;
/** When the stream reopens, which it does every ten minutes, each stale query is read once. */
const RESUME_AFTER_REOPEN_MS = 500;
const INPUT_EVENTS = ["pointermove", "pointerdown", "keydown", "wheel", "focus"];

/**
 * Pauses every poll once the user and the fleet have been quiet for a minute, as React Query does in a hidden
 * tab. The event stream still announces changes. Any input or event starts the polls again.
 */
export function useIdlePause(): void {
  const { events, agentNames } = useSession();
  const queries = useQueryClient();
  const mayPause = useEffectEvent(
    () =>
      events.covers() &&
      agentNames.every((name) => events.covers(name)) &&
      // React Query does not retry while it is paused.
      queries
        .getQueryCache()
        .findAll({ type: "active" })
        .every(({ state }) => state.fetchFailureCount === 0),
  );
  useEffect(() => {
    let [activeUntil, timer]: [number, ReturnType<typeof setTimeout>?] = [0];
    function check(): void {
      const leftMs = activeUntil - performance.now();
      const isIdle = leftMs <= 0 && mayPause();
      timer = isIdle ? undefined : setTimeout(check, leftMs > 0 ? leftMs : IDLE_AFTER_MS);
      if (isIdle) focusManager.setFocused(false);
    }
    function stayActive(ms = IDLE_AFTER_MS): void {
      activeUntil = Math.max(activeUntil, performance.now() + ms);
      timer ??= setTimeout(check, ms);
      focusManager.setFocused(undefined);
    }
    const left = new AbortController();
    for (const type of INPUT_EVENTS)
      window.addEventListener(type, () => stayActive(), { passive: true, signal: left.signal });
    const unsubscribe = events.subscribe((event) => {
      if (event.type === "open") stayActive(RESUME_AFTER_REOPEN_MS);
      else if (event.type !== "block" && event.type !== "tick") stayActive();
      // Any block that is more than messages may have changed a name's owner.
      else if (event.type === "block" && !event.parties && !timer)
        void queries.invalidateQueries({ queryKey: ["owners"] });
    });
    stayActive();
    return () => {
      left.abort();
      unsubscribe();
      clearTimeout(timer);
      focusManager.setFocused(undefined);
    };
  }, [events, queries]);
}
