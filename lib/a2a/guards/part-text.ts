import { isUtf8 } from "node:buffer";
import type { Part } from "../model/message";

/** `key` is the name of the member, where the text is a value in an object. */
export type Rewrite = (text: string, key?: string) => string;

/** Rewrites all the text in a part: its data, its metadata, its file's name, and a file that is text. */
export function rewritePart({ raw, mediaType, ...part }: Part, rewrite: Rewrite): Part {
  const members = Object.entries(part).map(([name, value]) => [name, rewriteValue(value, rewrite)]);
  return {
    ...Object.fromEntries(members),
    ...(raw !== undefined && { raw: rewriteFile(raw, rewrite) }),
    ...(mediaType !== undefined && { mediaType: rewrite(mediaType) }),
  };
}

function rewriteFile(base64: string, rewrite: Rewrite): string {
  const bytes = Buffer.from(base64, "base64");
  return (isUtf8(bytes) ? Buffer.from(rewrite(bytes.toString())) : bytes).toString("base64");
}

function rewriteValue(value: unknown, rewrite: Rewrite, key?: string): unknown {
  if (typeof value === "string") return rewrite(value, key);
  if (Array.isArray(value)) return value.map((member) => rewriteValue(member, rewrite, key));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [rewrite(name), rewriteValue(member, rewrite, name)]),
  );
}
