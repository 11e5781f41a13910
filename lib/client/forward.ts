import type { Message } from "./sync/items";

const HEADER = /^Forwarded from ([^\s:]{1,255}\.[^\s:]{1,255}(?: in [^\s:]{1,255})?):\n\n/;

/** An envelope has no field for a source, so a forward names it in a first line, which any Hermes app shows. */
export function forwardText({ envelope, biome, text }: Message): string {
  return `Forwarded from ${envelope.from}${biome ? ` in ${biome}` : ""}:\n\n${text}`;
}

/** Splits that line off. `source` is only the sender's word. */
export function parseForward(text: string): { source?: string; text: string } {
  const [header = "", source] = HEADER.exec(text) ?? [];
  return { source, text: text.slice(header.length) };
}
