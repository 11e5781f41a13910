import { focusManager } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { useInterval } from "@/components/ui/hooks/use-listeners";

/** Calls `poll` every `ms` unless the tab is hidden or idle, and at once when the user comes back. */
export function useForegroundPoll(poll: () => unknown, ms: number): void {
  const onReturn = useEffectEvent(poll);
  useInterval(() => focusManager.isFocused() && poll(), ms);
  useEffect(() => focusManager.subscribe((isFocused) => isFocused && onReturn()), []);
}
