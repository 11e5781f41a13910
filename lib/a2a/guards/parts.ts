import { isAttachment, type Part } from "../task/message";

const PROSE_TYPE = /^text\/(?:plain|markdown)\b/i;

/** A file is bytes, a link, or text with a file name or a non-prose type. The guards never rewrite one. */
export function isFilePart(part: Part): boolean {
  const { text, filename, mediaType } = part;
  if (isAttachment(part)) return true;
  return text !== undefined && Boolean(filename || (mediaType && !PROSE_TYPE.test(mediaType)));
}

export const isProsePart = (part: Part): part is Part & { text: string } =>
  part.text !== undefined && !isFilePart(part);

const DATA_URL = /^data:[^,]{0,200};base64,/i;

/** Decodes a file for scanning. Zero bytes are dropped, so that UTF-16 text reads as ASCII. */
export function fileText({ text, raw, url = "" }: Part): string {
  const base64 = raw ?? (DATA_URL.test(url) ? url.replace(DATA_URL, "") : undefined);
  return base64 === undefined ? (text ?? url) : Buffer.from(base64, "base64").toString().replaceAll("\0", "");
}

/** Whether `next` is a further chunk of `file`. Later chunks may omit the name and the media type. */
export function continuesFile(file: Part, next: Part): boolean {
  const sameKind =
    (file.raw !== undefined && next.raw !== undefined) ||
    (file.text !== undefined && next.text !== undefined);
  return sameKind && isFilePart(file) && (next.filename ? next.filename === file.filename : !next.mediaType);
}

/** Rewrites each string in a JSON value. `key` is the name of the member that holds it. */
export function mapStrings<T>(value: T, rewrite: (text: string, key?: string) => string, key?: string): T {
  if (typeof value === "string") return rewrite(value, key) as T;
  if (Array.isArray(value)) return value.map((member) => mapStrings(member, rewrite, key)) as T;
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [rewrite(name), mapStrings(member, rewrite, name)]),
  ) as T;
}

/** All of a part's text other than prose: file contents, data, the file name and metadata. */
export function nonProseText(part: Part): string {
  const texts = isFilePart(part) ? [fileText(part)] : [];
  mapStrings([part.data, part.filename, part.metadata], (text) => {
    texts.push(text);
    return text;
  });
  return texts.join("\n");
}

/** Replaces the text of each prose part with the next of `texts`. */
export function replaceProseTexts(parts: Part[], texts: string[]): Part[] {
  const remaining = texts.values();
  return parts.map((part) => (isProsePart(part) ? { ...part, text: remaining.next().value } : part));
}

export const proseOf = (parts: Part[]): string[] => parts.filter(isProsePart).map(({ text }) => text);
