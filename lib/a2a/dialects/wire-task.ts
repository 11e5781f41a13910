import { isSettled, type StoredTaskEvent, type TaskState } from "../task/events";
import { formatGuardNotice } from "../task/guard-report";
import type { Artifact } from "../task/message";
import { replyArtifact, type TaskHistoryEntry, type TaskView } from "../task/view";

// Formats a task as A2A 1.0 JSON. The A2A SDK's codecs convert that to 0.3.

export type TaskIds = { id: string; contextId: string };

export const WIRE_STATES: Record<TaskState, string> = {
  queued: "TASK_STATE_SUBMITTED",
  working: "TASK_STATE_WORKING",
  "input-required": "TASK_STATE_INPUT_REQUIRED",
  completed: "TASK_STATE_COMPLETED",
  failed: "TASK_STATE_FAILED",
  canceled: "TASK_STATE_CANCELED",
  rejected: "TASK_STATE_REJECTED",
};

export const formatStillRunningNote = (id: string): string =>
  `The task is still running, and its result will be kept. Fetch it with GetTask (tasks/get) and the id ${id}.`;

function toWireMessage({ id, contextId }: TaskIds, { role, message }: Omit<TaskHistoryEntry, "at">): object {
  const from =
    role === "user" ? { role: "ROLE_USER" } : { role: "ROLE_AGENT", messageId: `${id}-${message.messageId}` };
  return Object.assign({}, message, from, { taskId: id, contextId });
}

export function statusNote({ id }: TaskIds, { state, status, detached, late, guard }: TaskView): string {
  const pending = detached && !isSettled(state) && formatStillRunningNote(id);
  const lateResult = `${late?.whole ? "The whole" : "A partial"} result came later, and is attached.`;
  const more = [pending, late && state === "failed" && lateResult, formatGuardNotice(guard)];
  return [status.note, ...more].filter(Boolean).join("\n\n");
}

function toWireStatus(ids: TaskIds, view: TaskView, text = statusNote(ids, view)): object {
  const { state, status, detached } = view;
  const message = { messageId: `${status.seq}`, parts: [{ text }] };
  return {
    state: WIRE_STATES[state === "queued" && detached ? "working" : state],
    timestamp: new Date(status.at).toISOString(),
    message: text ? toWireMessage(ids, { role: "agent", message }) : undefined,
  };
}

/** The newest reply comes first, since some clients read only the first artifact. */
const artifactsOf = (view: TaskView): Artifact[] => [
  ...(view.reply ? [replyArtifact(view)] : []),
  ...view.artifacts,
  ...view.earlierReplies,
];

export type WireTaskOptions = { historyLength?: number; artifacts?: boolean };

export function toWireTask(ids: TaskIds, view: TaskView, options: WireTaskOptions = {}): object {
  const { historyLength = Infinity, artifacts = true } = options;
  const history = view.history.slice(Math.max(0, view.history.length - historyLength));
  return {
    id: ids.id,
    contextId: ids.contextId,
    status: toWireStatus(ids, view),
    artifacts: artifacts ? artifactsOf(view) : undefined,
    history: history.map((entry) => toWireMessage(ids, entry)),
  };
}

/** The stream update for `event`, if it has one. `view` must already include the event. */
export function toWireUpdate(ids: TaskIds, view: TaskView, event: StoredTaskEvent): object | undefined {
  const about = { taskId: ids.id, contextId: ids.contextId };
  const artifactUpdate = (artifact: Artifact, append?: boolean, lastChunk?: boolean) => ({
    artifactUpdate: { ...about, artifact, append, lastChunk },
  });
  if (event.type === "text")
    return artifactUpdate(replyArtifact(view, event.text), view.reply.length > event.text.length, event.last);
  if (event.type === "artifact") return artifactUpdate(event.artifact, event.append, event.last);
  if (view.status.seq !== event.seq) return undefined;
  // A caller that is reading the stream does not need the note on how to fetch the result.
  const note = isSettled(view.state) ? undefined : (view.status.note ?? "");
  return { statusUpdate: { ...about, status: toWireStatus(ids, view, note) } };
}
