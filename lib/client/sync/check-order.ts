import { comparePositions } from "@/lib/network/logs";
import type { Entry } from "./entry";

/** How many of one account's pointers are checked before the others have a turn. */
const TURN = 16;

/** `rank` counts the same account's pointers that have failed, or that are queued before this one. */
export type Due<T> = { owner: T; entry: Entry; place: number };

/**
 * Returns the entries that are due for verification, newest first, since the user sees those first. Accounts
 * are served round-robin, and each failure lowers an account's priority, so a flood delays only itself.
 */
export function checkOrder<T extends { entries: readonly Entry[] }>(
  owners: T[],
  isDue: (entry: Entry) => boolean,
): Due<T>[] {
  const places = new Map<string, number>();
  const due: { owner: T; entry: Entry }[] = [];
  for (const owner of owners) {
    for (const entry of owner.entries) {
      const { verdict, pointer } = entry;
      if (verdict.state === "refused" || (verdict.state === "pending" && verdict.attempts > 0))
        places.set(pointer.appender, (places.get(pointer.appender) ?? 0) + 1);
      if (isDue(entry)) due.push({ owner, entry });
    }
  }
  return due
    .sort((a, b) => comparePositions(b.entry.pointer, a.entry.pointer))
    .map(({ owner, entry }) => {
      const { appender } = entry.pointer;
      const place = places.get(appender) ?? 0;
      places.set(appender, place + 1);
      const retry = entry.verdict.state === "pending" && entry.verdict.attempts > 0;
      return { owner, entry, place, retry, turn: Math.floor(place / TURN) };
    })
    .sort((a, b) => Number(a.retry) - Number(b.retry) || a.turn - b.turn);
}
