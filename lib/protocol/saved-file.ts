import type * as z from "zod";
import { describeIssues } from "./fields";

/** Parses a JSON file that holds secrets. No error quotes its content. */
export function parseSavedFile<T>(schema: z.ZodType<T>, text: string, kind: string): T {
  let json: unknown;
  try {
    json = JSON.parse(text.trim());
  } catch {
    throw new Error(`This is not a ${kind}: it is not valid JSON in UTF-8.`);
  }
  const parsed = schema.safeParse(json);
  if (!parsed.success) throw new Error(`This is not a ${kind}: ${describeIssues(parsed.error)}.`);
  return parsed.data;
}

export const formatSavedFile = (content: object): string => `${JSON.stringify(content, null, 2)}\n`;
