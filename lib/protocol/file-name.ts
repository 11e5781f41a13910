import { toUtf8 } from "./text";

/** Most file systems allow 255 bytes. The rest is for a number that makes the name unique. */
const MAX_NAME_BYTES = 240;
const RESERVED_ON_WINDOWS = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

/** Makes a sender's name for a file safe on any system: one visible path segment, which is no device or option. */
export function toSafeFileName(name: string): string {
  const base = (name.split(/[/\\]/).findLast((segment) => segment.trim()) ?? "")
    .replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Zl}\p{Zp}<>:"|?*]/gu, "_")
    .replace(/[.\s]+$/, "")
    .trim();
  const characters = [...base];
  // A long name loses its middle, so that it keeps its extension.
  while (toUtf8(characters.join("")).length > MAX_NAME_BYTES)
    characters.splice(characters.length / 2, 1 + characters.length / 50);
  const safe = characters.join("") || "file";
  return /^[.~-]/.test(safe) || RESERVED_ON_WINDOWS.test(safe) ? `_${safe}` : safe;
}

/** `report.pdf` for 1, and `report (2).pdf` for 2. */
export const withCopyNumber = (name: string, number: number): string =>
  number > 1 ? name.replace(/(\.[^.]*)?$/, (extension) => ` (${number})${extension}`) : name;
