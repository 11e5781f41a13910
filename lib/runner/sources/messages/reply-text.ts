import { redact } from "@/lib/a2a/guards/outbound";
import { outputLimitReason } from "@/lib/a2a/task/events";
import { partsAsText } from "@/lib/a2a/task/prompt";
import { INPUT_REQUIRED } from "@/lib/a2a/task/worker-protocol";
import { LIMITS } from "@/lib/protocol/limits";
import { escapeStatusLookalike, formatFailureSuffix, parseTurnResult } from "@/lib/protocol/reply-status";
import { type AnswerBody, escapeBodyLookalike, formatBody } from "@/lib/protocol/request";
import type { BackendOutput, TurnResult } from "../../backend";

const MAX_REASON_LENGTH = 1000;

/** An artifact's text and data are written into a sealed reply. A log never is. */
export function outputAsText(output: BackendOutput): string {
  if (output.type === "artifact" && output.artifact.parts.length > 0)
    return `${output.append ? "" : "\n\n"}${partsAsText(output.artifact.parts)}`;
  return output.type === "text" ? output.text : "";
}

/** Builds the reply from the streamed text and the turn's result. It is "" if there is nothing to send. */
export function buildReplyText(streamed: string, { state, text = "", reason = "" }: TurnResult): string {
  const asks = state === "input-required";
  const written = [streamed, text].filter(Boolean).join(asks ? "\n\n" : "");
  if (state !== "completed" && !asks) return withFailure(written, state, reason);
  const answer = escapeBodyLookalike(escapeStatusLookalike(withoutMarker(written)));
  if (Buffer.byteLength(answer) <= LIMITS.textBytes) return answer;
  return withFailure(written, "failed", outputLimitReason(LIMITS.textBytes));
}

export type AnswerFields = Pick<AnswerBody, "requestId" | "answered" | "absent">;

/** Builds the answer to a request. Its `markdown` says so too if it failed, for apps that ignore `state`. */
export function buildAnswerText(streamed: string, result: TurnResult, fields: AnswerFields): string {
  const markdown = buildReplyText(streamed, result);
  const asks =
    result.state === "input-required" || `${streamed}${result.text ?? ""}`.trim().startsWith(INPUT_REQUIRED);
  const state =
    parseTurnResult(markdown).state !== "completed" ? "failed" : asks ? "input-required" : "completed";
  const text = formatBody({ kind: "final-response", ...fields, markdown, state });
  if (Buffer.byteLength(text) <= LIMITS.textBytes) return text;
  // JSON takes up to six bytes for a character.
  const kept = markdown.slice(0, LIMITS.textBytes / 8);
  return buildAnswerText(kept, { state: "failed", reason: outputLimitReason(LIMITS.textBytes) }, fields);
}

/** Truncates `written` if necessary, to leave room for the reason. */
function withFailure(written: string, state: TurnResult["state"], reason: string): string {
  const kept = Buffer.from(written).toString("utf8", 0, LIMITS.textBytes - 8 * MAX_REASON_LENGTH);
  return `${kept.trim()}\n\n${formatFailureSuffix(state, redact(reason).slice(0, MAX_REASON_LENGTH))}`.trim();
}

/** A sealed conversation has no input-required state, so the marker is dropped. */
function withoutMarker(text: string): string {
  const trimmed = text.trim();
  return trimmed.startsWith(INPUT_REQUIRED) ? trimmed.slice(INPUT_REQUIRED.length).trim() : trimmed;
}
