const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

// The legacy A2A dialect needs no message id, so running the same command again creates a new task.
const SAMPLE_REQUEST = {
  jsonrpc: "2.0",
  id: 1,
  method: "tasks/send",
  params: { message: { parts: [{ type: "text", text: "Hello!" }] } },
};

/** A command that sends a task to `url`. If `access` is given without a `token`, it uses `$TOKEN`. */
export function formatCurlCommand(url: string, access?: { token?: string }): string {
  const bearer = access ? [`-H "Authorization: Bearer ${access.token ?? "$TOKEN"}"`] : [];
  const lines = [`curl ${shellQuote(url)}`, ...bearer, `-d ${shellQuote(JSON.stringify(SAMPLE_REQUEST))}`];
  return lines.join(" \\\n  ");
}

/** `--no` stops npx from downloading an unrelated package of this name if Hermes Console is not installed. */
export const formatRunCommand = (name: string, backend: string): string =>
  `npx --no hermes-console run --key ${shellQuote(`${name}.key.json`)} ${backend}`;
