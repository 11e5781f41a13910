import * as z from "zod";
import { replyWindowField } from "@/lib/a2a/endpoint";
import { parseSeconds } from "@/lib/api/duration";

/** Parses a reply window such as `90`, `90 s` or `5 min` into seconds. Blank input gives `null`. */
export const secondsInputSchema = z
  .string()
  .trim()
  .refine((input) => input === "" || parseSeconds(input) >= 0, "expected a time such as 90, 90 s or 5 min")
  .transform((input) => (input ? parseSeconds(input) : null))
  .pipe(replyWindowField.nullable());

const MULTIPLIERS: Record<string, number> = { k: 1000, m: 1_000_000 };

function parseCount(input: string): number {
  const [, scaled, suffix = ""] = /^(\d+(?:[.,]\d{1,2})?)\s*([km])$/i.exec(input) ?? [];
  if (scaled) return Math.round(Number(scaled.replace(",", ".")) * (MULTIPLIERS[suffix.toLowerCase()] ?? 1));
  return /^(\d+|\d{1,3}([\s,._'’]\d{3})+)$/.test(input) ? Number(input.replace(/\D/g, "")) : Number.NaN;
}

/** Parses a count such as `200000`, `200,000` or `200k`. Blank input gives `undefined`. */
export const countInputSchema = z
  .string()
  .trim()
  .refine(
    (input) => input === "" || Number.isSafeInteger(parseCount(input)),
    "expected a whole number, such as 200,000 or 200k",
  )
  .transform((input) => (input ? parseCount(input) : undefined));

export const parseTagList = (input: string): string[] => [
  ...new Set(input.split(/[,;]/).flatMap((tag) => tag.trim().replace(/^#/, "") || [])),
];

export function firstErrorMessage({ error }: { error?: z.ZodError }): string | undefined {
  return error?.issues[0]?.message.replace(/^./, (first) => first.toUpperCase()).concat(".");
}
