/** Shows control characters as escapes, so that a peer's text cannot move the cursor or reorder a line. */
export function escapeControlChars(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The escapes that `printable` makes are JSON's own, so the value is unchanged. */
export function printJson(value: unknown): void {
  console.log(escapeControlChars(JSON.stringify(value)));
}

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
  return escapeControlChars(
    [heading.filter(Boolean).join("  "), ...lines.map((line) => `  ${line}`), ""].join("\n"),
  );
}
