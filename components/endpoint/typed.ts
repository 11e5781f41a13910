import * as z from "zod";
import { replyWindowField } from "@/lib/a2a/model/endpoint";
import { secondsOf } from "@/lib/a2a/model/typed-time";

/** Parses a reply window such as `90`, `90 s` or `5 min` into seconds. Blank input gives `null`. */
export const typedWindow = z
  .string()
  .trim()
  .refine((typed) => typed === "" || secondsOf(typed) >= 0, "expected a time such as 90, 90 s or 5 min")
  .transform((typed) => (typed ? secondsOf(typed) : null))
  .pipe(replyWindowField.nullable());

export const typedTags = (typed: string): string[] => [
  ...new Set(typed.split(/[,;]/).flatMap((tag) => tag.trim().replace(/^#/, "") || [])),
];

export function problemOf({ error }: { error?: z.ZodError }): string | undefined {
  return error?.issues[0]?.message.replace(/^./, (first) => first.toUpperCase()).concat(".");
}
