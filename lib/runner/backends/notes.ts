import type { Readable } from "node:stream";

const LONGEST_LINE = 2000;

/** Tells the newest whole line of each chunk. Half a line could hide a secret from the redaction. */
export function onNotes(stream: Readable, tell: (line: string) => void): void {
  let unfinished = "";
  function take(text: string): void {
    const lines = (unfinished + text).split(/[\r\n]+/).map((line) => line.slice(0, LONGEST_LINE));
    unfinished = lines.pop() ?? "";
    const newest = lines.findLast((line) => line.trim() !== "");
    if (newest) tell(newest.trim());
  }
  stream
    .setEncoding("utf8")
    .on("data", take)
    .on("end", () => take("\n"));
}

export const withLastNote = (sentence: string, note: string): string =>
  note ? `${sentence} Its last note: ${note}` : sentence;
