import clsx from "clsx";
import type { WaitingState } from "@/components/inbox/rounds/use-rounds";

export const isAtWork = (state: WaitingState | undefined): boolean =>
  state === "Working" || state === "Asked";

/** Goes around a graph's node while a round waits for that member. */
export function WorkRing({ state }: { state: WaitingState | undefined }) {
  if (!state) return null;
  return (
    <span
      aria-hidden
      className={clsx(
        "absolute -inset-1 rounded-full border-2",
        isAtWork(state)
          ? "border-accent border-t-accent/20 motion-safe:animate-spin"
          : "border-warn border-dashed",
      )}
    />
  );
}
