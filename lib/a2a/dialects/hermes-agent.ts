// A Hermes Agent calls with A2A 1.0, but times out at 120 seconds, cannot fetch a task, and reads only the
// first artifact that has text. So we answer it sooner, and put everything in that artifact.

import { isSettled } from "../task/events";
import type { Artifact } from "../task/message";
import { partsAsText } from "../task/prompt";
import { replyArtifact, type TaskView } from "../task/view";
import type { JsonRpcId } from "./requests";
import { statusNote, type TaskIds } from "./wire-task";

/** A Hermes Agent sends no identifying header, but no other client uses request ids of this form. */
export const isHermesAgent = (id: JsonRpcId): boolean =>
  typeof id === "string" && /^task-[\da-f]{16}$/.test(id);

const END_PHRASES = { failed: "failed", rejected: "was rejected", canceled: "was cancelled" };

const waitInstructions = ({ id, contextId }: TaskIds): string =>
  `Still working on task ${id}. Nothing has failed, and the result will be kept. To wait for it, call again with the context_id ${contextId} and only this as the message: ${id}`;

/** The chunks of one text are joined with nothing between them. */
const artifactText = ({ parts }: Artifact): string =>
  parts
    .map((part) => part.text ?? `\n${partsAsText([part])}\n`)
    .join("")
    .trim();

function summaryOf(ids: TaskIds, view: TaskView): string {
  const { state, reply, artifacts } = view;
  if (state === "queued" || state === "working") return waitInstructions(ids);
  const output = [reply, ...artifacts.map(artifactText)].filter(Boolean).join("\n\n");
  const note = statusNote(ids, view);
  if (state === "completed" || state === "input-required") return [output, note].filter(Boolean).join("\n\n");
  return `The task ${END_PHRASES[state]}. ${note}`.trim() + (output && `\n\nIts output:\n${output}`);
}

/** Leaves out earlier turns' replies, because a Hermes Agent would mistake one for the answer. */
export function artifactsForHermesAgent(ids: TaskIds, view: TaskView): Artifact[] {
  const current = [...(view.reply ? [replyArtifact(view)] : []), ...view.artifacts];
  const text = isSettled(view.state) || view.detached ? summaryOf(ids, view) : view.reply;
  if (text === view.reply) return current;
  return [{ artifactId: "summary", name: "summary", parts: [{ text }] }, ...current];
}
