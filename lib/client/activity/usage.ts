import type { Budget } from "../settings/settings";

const HOUR_MS = 3_600_000;

export type UsageTotals = { turns: number; failed: number; input: number; output: number };

/** What one runner has used lately, as it seals it. `hours` is keyed by the hours since 1970. */
export type Usage = {
  hours: Record<string, UsageTotals>;
  lastFailure?: { id: string; at: number; error?: string };
};

export const hourOf = (time: number): number => Math.floor(time / HOUR_MS);

export const NO_USAGE: UsageTotals = { turns: 0, failed: 0, input: 0, output: 0 };

export const addTotals = (a: UsageTotals, b: Partial<UsageTotals>): UsageTotals => ({
  turns: a.turns + (b.turns ?? 0),
  failed: a.failed + (b.failed ?? 0),
  input: a.input + (b.input ?? 0),
  output: a.output + (b.output ?? 0),
});

/** Adds up the hours from `first` to `last`, both included. */
export const sumUsage = (usages: Usage[], first: number, last = Infinity): UsageTotals =>
  usages
    .flatMap(({ hours }) => Object.entries(hours))
    .filter(([hour]) => Number(hour) >= first && Number(hour) <= last)
    .reduce((sum, [, totals]) => addTotals(sum, totals), NO_USAGE);

/** A budget's day starts at midnight UTC, which all of an agent's runners and devices agree on. */
export const firstHourOfDay = (now: number): number => hourOf(now) - (hourOf(now) % 24);

/** Returns the limit that today's use has reached, if any. */
export function findSpentLimit(
  budget: Budget | undefined,
  usages: Usage[],
  now = Date.now(),
): keyof Budget | undefined {
  if (!budget) return undefined;
  const { turns, input, output } = sumUsage(usages, firstHourOfDay(now));
  if (turns >= (budget.turns ?? Infinity)) return "turns";
  return input + output >= (budget.tokens ?? Infinity) ? "tokens" : undefined;
}
