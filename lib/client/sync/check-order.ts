import { comparePositions } from "@/lib/network/rpc/logs";
import type { CacheEntry } from "../cache/entry";

/** How many of one account's pointers are checked before the others have a turn. */
const CHECKS_PER_ROUND = 16;

/** `rank` counts the same account's pointers that have failed, or that are queued before this one. */
export type DueCheck<T> = { owner: T; entry: CacheEntry; rank: number };

/**
 * Returns the entries that are due for verification, newest first, since the user sees those first. Accounts
 * are served round-robin, and each failure lowers an account's priority, so a flood delays only itself.
 */
export function orderDueChecks<T extends { entries: readonly CacheEntry[] }>(
  owners: T[],
  isDue: (entry: CacheEntry) => boolean,
): DueCheck<T>[] {
  const ranks = new Map<string, number>();
  const due: { owner: T; entry: CacheEntry }[] = [];
  for (const owner of owners) {
    for (const entry of owner.entries) {
      const { verdict, pointer } = entry;
      if (verdict.state === "refused" || (verdict.state === "pending" && verdict.attempts > 0))
        ranks.set(pointer.appender, (ranks.get(pointer.appender) ?? 0) + 1);
      if (isDue(entry)) due.push({ owner, entry });
    }
  }
  return due
    .sort((a, b) => comparePositions(b.entry.pointer, a.entry.pointer))
    .map(({ owner, entry }) => {
      const { appender } = entry.pointer;
      const rank = ranks.get(appender) ?? 0;
      ranks.set(appender, rank + 1);
      const retry = entry.verdict.state === "pending" && entry.verdict.attempts > 0;
      return { owner, entry, rank, retry, turn: Math.floor(rank / CHECKS_PER_ROUND) };
    })
    .sort((a, b) => Number(a.retry) - Number(b.retry) || a.turn - b.turn);
}
