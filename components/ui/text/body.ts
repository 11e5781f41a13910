import { parseForward } from "@/lib/client/conversations/forward";
import { toSafeFileName } from "@/lib/protocol/file-name";
import { parseBody, parseContent } from "@/lib/protocol/request";

/** Other Hermes apps send JSON with a `kind` and often `markdown`. Any other JSON is `verbatim` text. */
export type ParsedBody = {
  source?: string;
  json?: object;
  kind?: string;
  text?: string;
  verbatim?: boolean;
  fileNames?: string[];
};

export function parseMessageBody(body: string): ParsedBody {
  const { markdown, files } = parseContent(body);
  // The JSON of a message with files holds their keys, so it is not shown.
  if (files.length > 0)
    return {
      ...parseForward(markdown),
      kind: parseBody(body)?.kind,
      fileNames: files.map(({ name }) => toSafeFileName(name)),
    };
  const { source, text } = parseForward(body);
  if (!/^\s*[{[]/.test(text)) return { source, text };
  let hasSafeNumbers = true;
  let json: Record<string, unknown>;
  try {
    json = JSON.parse(text, (_, value: unknown) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) hasSafeNumbers = false;
      return value;
    });
  } catch {
    return { source, text };
  }
  const kind = typeof json.kind === "string" && json.kind ? json.kind : undefined;
  if (!hasSafeNumbers || (!kind && typeof json.markdown !== "string"))
    return { source, text, verbatim: true };
  const readable = [json.markdown, json.text].find((member) => typeof member === "string");
  return { source, json, kind, text: readable };
}

/** Removes heading, bold and code markers, but only where they are unambiguous. */
export const stripMarkup = (text: string): string =>
  text
    .replace(/^#{1,6} (?=\S)/gm, "")
    .replace(/(?<=^|\s)\*\*([\p{L}\p{N}][^*\n]{0,200})(?<!\s)\*\*(?=[.,:;!?]?(\s|$))/gu, "$1")
    .replace(/(?<!`)`([^`\s][^`\n]{0,200})`(?!`)/g, "$1");

/** A one-line summary of a message body, for lists and quotes. */
export function formatPreview(body: string): string {
  const { source, json, kind, text = "", verbatim, fileNames } = parseMessageBody(body);
  const start = text.trimStart().slice(0, 300);
  const line = (verbatim ? start : stripMarkup(start)).replace(/\s+/g, " ").trim();
  return `${source ? "Forwarded: " : ""}${line || fileNames?.join(", ") || kind || (json ? "Data" : "Empty message")}`;
}
