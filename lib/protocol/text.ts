import { InvalidInputError } from "./errors";

const encoder = new TextEncoder();
// A leading byte order mark is part of a message, so it is kept.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const toUtf8 = (text: string): Uint8Array<ArrayBuffer> => encoder.encode(text);
export const fromUtf8 = (bytes: Uint8Array): string => decoder.decode(bytes);

/** Throws on invalid UTF-8, because a file in another encoding would otherwise be silently garbled. */
export function decodeUtf8File(name: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InvalidInputError(
      "INVALID_ARGUMENT",
      `${name} is not in UTF-8. Save it again with that encoding.`,
    );
  }
}

export const splitList = (list: string): string[] => list.split(/[\s,;]+/).filter(Boolean);

/** Shows control and invisible characters as escapes, so that a text cannot read differently from what it is. */
export const showHiddenCharacters = (text: string): string =>
  text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
