import type { FileInfo } from "@/lib/protocol/file";
import { parseContent } from "@/lib/protocol/request";
import type { Root } from "@/lib/protocol/root";
import type { InboxMessage } from "../sync/items";
import type { HistoryTranscriptEntry } from "./walk";

/** One exported message. `note` is set if the message is not verified, and says why. */
export type TranscriptLine = {
  from: string;
  ts: number;
  rootHash: Root;
  text?: string;
  files?: FileInfo[];
  thread?: string;
  replyTo?: Root;
  context?: Root;
  note?: string;
};

export type Transcript = { reader: string; peer?: string; thread?: string; messages: TranscriptLine[] };

/** An export lists a message's files, without their keys. */
export function splitFiles<Text extends string | undefined>(
  text: Text,
): { text: Text | string; files?: FileInfo[] } {
  const { markdown, files } = parseContent(text ?? "");
  return files.length > 0
    ? { text: markdown, files: files.map(({ name, mediaType, size }) => ({ name, mediaType, size })) }
    : { text };
}

export function messageToTranscriptLine({ envelope, pointer, text }: InboxMessage): TranscriptLine {
  const { from, ts, thread, replyTo, context } = envelope;
  return { from, ts, rootHash: pointer.root, ...splitFiles(text), thread, replyTo, context };
}

export function entryToTranscriptLine(entry: HistoryTranscriptEntry): TranscriptLine {
  const { from, ts, rootHash, body, thread, check } = entry;
  const note = check === "claimed" ? "unconfirmed: only a manifest says so" : undefined;
  return { from, ts, rootHash, ...splitFiles(body), thread, note };
}

export const formatIsoTime = (seconds: number): string =>
  new Date(seconds * 1000).toISOString().replace(".000", "");

export const transcriptToJson = (transcript: Transcript): string =>
  `${JSON.stringify(transcript, null, 2)}\n`;

/** Untrusted text goes in code spans and blocks, so it cannot imitate another message or load an image. */
export function transcriptToMarkdown({ reader, peer, thread, messages }: Transcript): string {
  const title = [
    codeSpan(reader),
    peer && `and ${codeSpan(peer)}`,
    thread && `in the thread ${codeSpan(thread)}`,
  ];
  const sections = messages.map(
    ({ from, ts, rootHash, text, files = [], thread: tag, replyTo, context, note }) => {
      const details = [
        `Root ${codeSpan(rootHash)}`,
        tag && `thread ${codeSpan(tag)}`,
        replyTo && `reply to ${codeSpan(replyTo)}`,
        context && `with the pinned context ${codeSpan(context)}`,
        ...files.map(({ name }) => `with the file ${codeSpan(name)}`),
        note,
      ];
      const fence = backticksFor(text ?? "", 3);
      const body = text === undefined ? "The text is not known." : `${fence}text\n${text}\n${fence}`;
      return `## ${codeSpan(from)}, ${formatIsoTime(ts)}\n\n${details.filter(Boolean).join(", ")}\n\n${body}\n`;
    },
  );
  return [`# ${title.filter(Boolean).join(" ")}\n`, ...sections].join("\n");
}

function backticksFor(text: string, minLength: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 0);
  return "`".repeat(Math.max(minLength, longest + 1));
}

function codeSpan(text: string): string {
  const ticks = backticksFor(text, 1);
  const line = text.replace(/\s+/g, " ");
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}
