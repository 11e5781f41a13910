const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3600 };
const TYPED_TIME = /^(\d*\.?\d+) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?)?$/;

/** Parses a duration such as `90`, `90 s` or `5 min` into seconds. Anything else gives `NaN`. */
export function secondsOf(typed: string): number {
  const [, amount, unit = "s"] = TYPED_TIME.exec(typed.trim().toLowerCase()) ?? [];
  return Number(amount) * (SECONDS_IN[unit.charAt(0)] ?? 1);
}
