import type { InboxMessage } from "../sync/items";

const HEADER = /^Forwarded from ([^\s:]{1,255}\.[^\s:]{1,255}(?: in [^\s:]{1,255})?):\n\n/;

/** Envelopes have no field for a forward's source, so it goes in a header line that any Hermes app shows. */
export function formatForward({ envelope, biome, text }: InboxMessage): string {
  return `Forwarded from ${envelope.from}${biome ? ` in ${biome}` : ""}:\n\n${text}`;
}

/** Splits off the forward header. `source` is the sender's claim, and is not verified. */
export function parseForward(text: string): { source?: string; text: string } {
  const [header = "", source] = HEADER.exec(text) ?? [];
  return { source, text: text.slice(header.length) };
}
