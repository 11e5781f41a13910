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

export const parseTagList = (input: string): string[] => [
  ...new Set(input.split(/[,;]/).flatMap((tag) => tag.trim().replace(/^#/, "") || [])),
];

export function firstErrorMessage({ error }: { error?: z.ZodError }): string | undefined {
  return error?.issues[0]?.message.replace(/^./, (first) => first.toUpperCase()).concat(".");
}
