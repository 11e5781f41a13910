const SECONDS_PER_UNIT: Record<string, number> = { s: 1, m: 60, h: 3600 };
const DURATION = /^(\d*\.?\d+) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?)?$/;

/** Parses a duration such as `90`, `90 s` or `5 min` into seconds. Anything else gives `NaN`. */
export function parseSeconds(input: string): number {
  const [, amount, unit = "s"] = DURATION.exec(input.trim().toLowerCase()) ?? [];
  return Number(amount) * (SECONDS_PER_UNIT[unit.charAt(0)] ?? 1);
}
