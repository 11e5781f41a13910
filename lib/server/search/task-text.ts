import { isUtf8 } from "node:buffer";
import type { StoredTaskEvent, TaskEvent } from "@/lib/a2a/task/events";
import type { Part } from "@/lib/a2a/task/message";
import { foldText } from "./fold";

const EVENTS_WITH_TEXT: TaskEvent["type"][] = ["message", "text", "artifact", "asked"];

export const addsSearchableText = (event: TaskEvent): boolean =>
  EVENTS_WITH_TEXT.includes(event.type) || (event.type === "ended" && Boolean(event.reason));

function dataText(value: unknown): string {
  if (typeof value !== "object" || value === null) return `${value ?? ""}`;
  if (Array.isArray(value)) return value.map(dataText).join(" ");
  return Object.entries(value)
    .map(([key, member]) => `${key} ${dataText(member)}`)
    .join(" ");
}

function contentOf({ text, raw, url, data }: Part): string {
  if (text !== undefined) return text;
  if (url !== undefined) return /^data:/i.test(url) ? " " : ` ${url} `;
  if (raw === undefined) return ` ${dataText(data)} `;
  const bytes = Buffer.from(raw, "base64");
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : " ";
}

/**
 * Returns a task's folded search text: one line for each message, reply, question, artifact, file name and
 * reason. It reads the events as stored, so sealed content is never indexed.
 */
export function searchableText(stored: StoredTaskEvent[]): string {
  const texts: string[] = [];
  /** Each stream's index in `texts`. Chunks are joined because a word may be split across them. */
  const streams = new Map<string, number>();
  function addChunk(stream: string, chunk: string): void {
    const index = streams.get(stream) ?? texts.push("") - 1;
    streams.set(stream, index);
    texts[index] += chunk;
  }
  function contentsOf(parts: Part[]): string {
    for (const { filename } of parts) if (filename) texts.push(filename);
    return parts.map(contentOf).join(" ");
  }

  for (const event of stored) {
    if (event.type === "message") texts.push(contentsOf(event.message.parts));
    else if (event.type === "started") streams.delete("reply");
    else if (event.type === "text") addChunk("reply", event.text);
    else if (event.type === "asked") texts.push(event.text);
    else if (event.type === "ended") texts.push(event.reason ?? "");
    else if (event.type === "artifact") {
      const { artifactId, name, parts } = event.artifact;
      if (name) texts.push(name);
      if (!event.append) streams.delete(`artifact ${artifactId}`);
      addChunk(`artifact ${artifactId}`, contentsOf(parts));
    }
  }
  return texts.map(foldText).filter(Boolean).join("\n");
}
