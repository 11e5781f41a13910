import { redact } from "@/lib/a2a/guards/outbound";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import { INPUT_REQUIRED } from "@/lib/a2a/model/work";
import { LIMITS } from "@/lib/protocol/limits";
import type { Finish, Output } from "../backend";
import { failureMark } from "./etiquette";

const MAX_REASON = 1000;

/** A sealed message is only text, so an artifact's text and data are written into it. A log never is. */
export function textOf(output: Output): string {
  if (output.type === "artifact")
    return `${output.append ? "" : "\n\n"}${partsAsText(output.artifact.parts)}`;
  return output.type === "text" ? output.text : "";
}

/** Says why a sealed reply cannot carry an output, if that has a file's bytes in it. */
export function refuseFiles(output: Output): string | undefined {
  if (output.type !== "artifact") return undefined;
  const { name, artifactId, parts } = output.artifact;
  const files = parts.flatMap(({ raw, filename }) =>
    raw === undefined ? [] : filename || name || artifactId,
  );
  if (files.length === 0) return undefined;
  const names = [...new Set(files)].map((file) => JSON.stringify(file)).join(", ");
  return `A sealed reply cannot carry a file, so ${names} was not sent. Ask for it in an A2A task.`;
}

/** The whole reply, given what the turn had streamed and how it ended. It is "" if there is nothing to send. */
export function replyText(streamed: string, { state, text = "", reason = "" }: Finish): string {
  const asks = state === "input-required";
  const written = [streamed, text].filter(Boolean).join(asks ? "\n\n" : "");
  if (state === "completed" || asks) return withoutMarker(written);
  return `${shortened(written)}\n\n${failureMark(state, redact(reason).slice(0, MAX_REASON))}`.trim();
}

/** Leaves room in the message to say why its turn failed. */
const shortened = (text: string): string =>
  Buffer.from(text)
    .toString("utf8", 0, LIMITS.textBytes - 8 * MAX_REASON)
    .trim();

/** In a conversation, a question needs no mark. */
function withoutMarker(text: string): string {
  const trimmed = text.trim();
  return trimmed.startsWith(INPUT_REQUIRED) ? trimmed.slice(INPUT_REQUIRED.length).trim() : trimmed;
}
