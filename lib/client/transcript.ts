import type { Root } from "@/lib/protocol/root";
import type { TranscriptEntry } from "./history/walk";
import type { Message } from "./sync/items";

/** One exported message. `note` is set if the message is not verified, and says why. */
export type Line = {
  from: string;
  ts: number;
  rootHash: Root;
  text?: string;
  thread?: string;
  replyTo?: Root;
  context?: Root;
  note?: string;
};

export type Transcript = { reader: string; peer?: string; thread?: string; messages: Line[] };

export function lineOfMessage({
  envelope: { from, ts, thread, replyTo, context },
  pointer,
  text,
}: Message): Line {
  return { from, ts, rootHash: pointer.root, text, thread, replyTo, context };
}

export function lineOfEntry({ from, ts, rootHash, body, thread, check }: TranscriptEntry): Line {
  const note = check === "claimed" ? "unconfirmed: only a manifest says so" : undefined;
  return { from, ts, rootHash, text: body, thread, note };
}

export const isoTime = (seconds: number): string =>
  new Date(seconds * 1000).toISOString().replace(".000", "");

export const toJson = (transcript: Transcript): string => `${JSON.stringify(transcript, null, 2)}\n`;

/** Untrusted text goes in code spans and blocks, so it cannot imitate another message or load an image. */
export function toMarkdown({ reader, peer, thread, messages }: Transcript): string {
  const title = [span(reader), peer && `and ${span(peer)}`, thread && `in the thread ${span(thread)}`];
  const sections = messages.map(({ from, ts, rootHash, text, thread: tag, replyTo, context, note }) => {
    const facts = [
      `Root ${span(rootHash)}`,
      tag && `thread ${span(tag)}`,
      replyTo && `reply to ${span(replyTo)}`,
      context && `with the pinned context ${span(context)}`,
      note,
    ];
    const fence = ticksFor(text ?? "", 3);
    const body = text === undefined ? "The text is not known." : `${fence}text\n${text}\n${fence}`;
    return `## ${span(from)}, ${isoTime(ts)}\n\n${facts.filter(Boolean).join(", ")}\n\n${body}\n`;
  });
  return [`# ${title.filter(Boolean).join(" ")}\n`, ...sections].join("\n");
}

function ticksFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

function span(text: string): string {
  const ticks = ticksFor(text, 1);
  const line = text.replace(/\s+/g, " ");
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}
