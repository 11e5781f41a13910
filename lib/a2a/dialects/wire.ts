import { isSettled, type TaskEvent, type TaskState } from "../model/events";
import { guardNotice } from "../model/guard-notice";
import type { Artifact } from "../model/message";
import { type Line, replyOf, type Story } from "../model/story";

// Formats a task as A2A 1.0 JSON. The A2A SDK's codecs convert that to 0.3.

export type TaskName = { id: string; contextId: string };

export const WIRE_STATES: Record<TaskState, string> = {
  queued: "TASK_STATE_SUBMITTED",
  working: "TASK_STATE_WORKING",
  "input-required": "TASK_STATE_INPUT_REQUIRED",
  completed: "TASK_STATE_COMPLETED",
  failed: "TASK_STATE_FAILED",
  canceled: "TASK_STATE_CANCELED",
  rejected: "TASK_STATE_REJECTED",
};

export const howToFetch = (id: string): string =>
  `The task is still running, and its result will be kept. Fetch it with GetTask (tasks/get) and the id ${id}.`;

function wireMessage({ id, contextId }: TaskName, { role, message }: Omit<Line, "at">): object {
  const from =
    role === "user" ? { role: "ROLE_USER" } : { role: "ROLE_AGENT", messageId: `${id}-${message.messageId}` };
  return { ...message, ...from, taskId: id, contextId };
}

export function statusNote({ id }: TaskName, { state, status, detached, late, guard }: Story): string {
  const more = [
    detached && !isSettled(state) && howToFetch(id),
    late &&
      state === "failed" &&
      `${late.whole ? "The whole" : "A partial"} result came later, and is attached.`,
    guardNotice(guard),
  ];
  return [status.note, ...more].filter(Boolean).join("\n\n");
}

function wireStatus(name: TaskName, story: Story, text = statusNote(name, story)): object {
  const { state, status, detached } = story;
  const message = { messageId: `${status.seq}`, parts: [{ text }] };
  return {
    state: WIRE_STATES[state === "queued" && detached ? "working" : state],
    timestamp: new Date(status.at).toISOString(),
    message: text ? wireMessage(name, { role: "agent", message }) : undefined,
  };
}

/** The newest reply comes first, since some clients read only the first artifact. */
const artifactsOf = (story: Story): Artifact[] => [
  ...(story.reply ? [replyOf(story)] : []),
  ...story.artifacts,
  ...story.earlierReplies,
];

export type Shown = { historyLength?: number; artifacts?: boolean };

export function wireTask(
  name: TaskName,
  story: Story,
  { historyLength, artifacts = true }: Shown = {},
): object {
  const history = story.history.slice(Math.max(0, story.history.length - (historyLength ?? Infinity)));
  return {
    id: name.id,
    contextId: name.contextId,
    status: wireStatus(name, story),
    artifacts: artifacts ? artifactsOf(story) : undefined,
    history: history.map((line) => wireMessage(name, line)),
  };
}

/** The stream update for `event`, if it has one. `view` must already include the event. */
export function wireUpdate(name: TaskName, story: Story, event: TaskEvent): object | undefined {
  const about = { taskId: name.id, contextId: name.contextId };
  if (event.type === "text") {
    const append = story.reply.length > event.text.length;
    return {
      artifactUpdate: { ...about, artifact: replyOf(story, event.text), append, lastChunk: event.last },
    };
  }
  if (event.type === "artifact")
    return {
      artifactUpdate: { ...about, artifact: event.artifact, append: event.append, lastChunk: event.last },
    };
  if (story.status.seq !== event.seq) return undefined;
  // A caller that is reading the stream does not need the note on how to fetch the result.
  const note = isSettled(story.state) ? undefined : (story.status.note ?? "");
  return { statusUpdate: { ...about, status: wireStatus(name, story, note) } };
}
