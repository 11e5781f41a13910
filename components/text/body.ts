/** A message body. Other Hermes apps send JSON, with a `kind` and often a `markdown` member. */
export type Body = { json?: object; kind?: string; text?: string };

export function parseBody(body: string): Body {
  if (!/^\s*[{[]/.test(body)) return { text: body };
  try {
    const json: Record<string, unknown> = JSON.parse(body);
    const kind = typeof json.kind === "string" ? json.kind : undefined;
    return { json, kind, text: [json.markdown, json.text].find((member) => typeof member === "string") };
  } catch {
    return { text: body };
  }
}

/** One line that stands for a body in a list or a quote. */
export function previewOf(body: string): string {
  const { json, kind, text } = parseBody(body);
  const line = text
    ?.slice(0, 300)
    .replace(/^ *(#+|>|[-*] |```\w*)|\*\*|`/gm, "")
    .replace(/\s+/g, " ")
    .trim();
  return line || kind || (json ? "Data" : "Empty message");
}
