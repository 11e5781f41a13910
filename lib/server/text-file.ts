import { readFileSync } from "node:fs";

/** A file that a person wrote. In another encoding, its settings would be lost or garbled with no word. */
export function readTextFile(path: string): string {
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${path} is not in UTF-8. Save it again with that encoding.`);
  }
}
