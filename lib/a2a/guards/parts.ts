import type { Part } from "../model/message";

const PROSE_TYPE = /^text\/(?:plain|markdown)\b/i;

/** Bytes, a link, or a text that has a file's name or type. A guard never rewrites one. */
export const isFile = ({ text, raw, url, filename, mediaType }: Part): boolean =>
  raw !== undefined ||
  url !== undefined ||
  (text !== undefined && Boolean(filename || (mediaType && !PROSE_TYPE.test(mediaType))));

export const isProse = (part: Part): part is Part & { text: string } =>
  part.text !== undefined && !isFile(part);

/** A file as text that can be searched. Without its zero bytes, UTF-16 reads as ASCII does. */
export const fileText = ({ text, raw, url }: Part): string =>
  text ??
  url ??
  Buffer.from(raw ?? "", "base64")
    .toString()
    .replaceAll("\0", "");

/** Rewrites each string in a JSON value. `key` is the name of the member that holds it. */
export function mapStrings<T>(value: T, rewrite: (text: string, key?: string) => string, key?: string): T {
  if (typeof value === "string") return rewrite(value, key) as T;
  if (Array.isArray(value)) return value.map((member) => mapStrings(member, rewrite, key)) as T;
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [rewrite(name), mapStrings(member, rewrite, name)]),
  ) as T;
}

/** All the text in a part but its prose: a file's contents, data, a name and metadata. */
export function textBesideProse(part: Part): string {
  const texts = isFile(part) ? [fileText(part)] : [];
  mapStrings([part.data, part.filename, part.metadata], (text) => {
    texts.push(text);
    return text;
  });
  return texts.join("\n");
}

/** The parts with new texts for their prose, in order. */
export function withProse(parts: Part[], texts: string[]): Part[] {
  const remaining = texts.values();
  return parts.map((part) => (isProse(part) ? { ...part, text: remaining.next().value } : part));
}

export const proseOf = (parts: Part[]): string[] => parts.filter(isProse).map(({ text }) => text);
