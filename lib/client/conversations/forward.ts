import { withFiles } from "@/lib/protocol/request";
import { filesOf, textWithoutFiles } from "../requests/body";
import type { InboxMessage } from "../sync/items";

const HEADER = /^Forwarded from ([^\s:]{1,255}\.[^\s:]{1,255}(?: in [^\s:]{1,255})?):\n\n/;

/** Envelopes have no field for a forward's source, so it goes in a header line that any Hermes app shows. */
export function formatForward(message: InboxMessage): string {
  const { envelope, biome } = message;
  const header = `Forwarded from ${envelope.from}${biome ? ` in ${biome}` : ""}:\n\n`;
  return withFiles(header + textWithoutFiles(message), filesOf(message));
}

/** Splits off the forward header. `source` is the sender's claim, and is not verified. */
export function parseForward(text: string): { source?: string; text: string } {
  const [header = "", source] = HEADER.exec(text) ?? [];
  return { source, text: text.slice(header.length) };
}
