const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3600 };
const TYPED_TIME = /^(\d*\.?\d+) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?)?$/;

/** A time as people type it: `90`, `90 s` or `5 min`. Anything else is `NaN`. */
export function secondsOf(typed: string): number {
  const [, amount, unit = "s"] = TYPED_TIME.exec(typed.trim().toLowerCase()) ?? [];
  return Number(amount) * (SECONDS_IN[unit.charAt(0)] ?? 1);
}
