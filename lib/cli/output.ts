/** Shows control characters as escapes, so that a peer's text cannot move the cursor or reorder a line. */
export function escapeControlChars(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const printLine = (text: string): void => console.log(escapeControlChars(text));

/** Notes go to standard error, which leaves standard output to results. */
export const printNote = (text: string): void => console.error(escapeControlChars(text));

/** The escapes that `escapeControlChars` makes are JSON's own, so the value is unchanged. */
export const printJson = (value: unknown): void => printLine(JSON.stringify(value));

export const printResult = ({ json }: { json?: boolean }, value: unknown, text: string): void =>
  json ? printJson(value) : printLine(text);

/** Returns a `printNote` that skips a note equal to the one before. A call with no note resets it. */
export function createNotePrinter(): (note?: string) => void {
  let last: string | undefined;
  return (note) => {
    if (note && note !== last) printNote(note);
    last = note;
  };
}

/** Prints a line of the columns that have a value. */
export const printColumns = (...columns: unknown[]): void => printLine(columns.filter(Boolean).join("  "));

/** Resolves once standard output has been flushed. */
export const flushStdout = (): Promise<void> =>
  new Promise((resolve, reject) => process.stdout.write("", (error) => (error ? reject(error) : resolve())));

/** Exits explicitly, because a hung download, already reported as pending, would keep the process alive. */
export function exitAfterFlush(): void {
  process.stdout.write("", () => process.exit());
}

/** The body is indented, so that its text cannot imitate the heading of another message. */
export function formatMessageBlock(heading: (string | false | undefined)[], body: string): string {
  const lines = body.trimEnd().split(/\r?\n/);
  return [heading.filter(Boolean).join("  "), ...lines.map((line) => `  ${line}`), ""].join("\n");
}

/** Lists files on standard error. Without `--save`, they have no path. */
export function printFileNotes(files: { name: string; path?: string; error?: string }[] = []): void {
  for (const { name, path, error = "Add --save DIR to get it." } of files)
    printNote(path ? `Saved ${path}` : `Not saved: ${JSON.stringify(name)}. ${error}`);
}
