const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

// The legacy dialect needs no message id, so the same line makes a new task each time.
const REQUEST = {
  jsonrpc: "2.0",
  id: 1,
  method: "tasks/send",
  params: { message: { parts: [{ type: "text", text: "Hello!" }] } },
};

/** A shell command that gives the agent at `url` a task. Without its `token`, it takes one from `$TOKEN`. */
export function curlLine(url: string, access?: { token?: string }): string {
  const bearer = access ? [`-H "Authorization: Bearer ${access.token ?? "$TOKEN"}"`] : [];
  return [`curl ${quoted(url)}`, ...bearer, `-d ${quoted(JSON.stringify(REQUEST))}`].join(" \\\n  ");
}

/** Without `--no`, npx would fetch any package of that name where ours is not installed. */
export const runLine = (name: string, backend: string): string =>
  `npx --no hermes-console run --key ${quoted(`${name}.key.json`)} ${backend}`;
