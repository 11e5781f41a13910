import { hasEnded, type StoredTaskEvent, type TaskState } from "./events";
import { addToGuardReport, EMPTY_GUARD_REPORT, type GuardReport } from "./guard-report";
import type { A2aMessage, Artifact, Part } from "./message";

export type TaskHistoryEntry = { role: "user" | "agent"; at: number; message: A2aMessage };

/** A task's current state, folded from its events. Callers and the monitor both read tasks this way. */
export type TaskView = {
  state: TaskState;
  /** When the status last changed, and the event that changed it. */
  status: { at: number; seq: number; note?: string };
  /** The caller stopped waiting for this turn. */
  detached: boolean;
  history: TaskHistoryEntry[];
  /** How many turns a worker has begun. */
  turn: number;
  /** The newest turn's reply so far. */
  reply: string;
  earlierReplies: Artifact[];
  artifacts: Artifact[];
  /** Each artifact's position, by id. One that the guard held back keeps its first chunk's position. */
  artifactPositions: Map<string, number>;
  guard: GuardReport;
  /** Set if a worker finished after the task had ended. `whole` means that it completed. */
  late?: { at: number; whole: boolean };
};

export function buildTaskView(events: StoredTaskEvent[]): TaskView {
  const view: TaskView = {
    state: "queued",
    status: { at: 0, seq: 0 },
    detached: false,
    history: [],
    turn: 0,
    reply: "",
    earlierReplies: [],
    artifacts: [],
    artifactPositions: new Map(),
    guard: EMPTY_GUARD_REPORT,
  };
  for (const event of events) applyTaskEvent(view, event);
  return view;
}

export const replyArtifact = ({ turn, reply }: TaskView, text = reply): Artifact => ({
  artifactId: `reply-${turn}`,
  name: "reply",
  parts: [{ text }],
});

/** Applies one event to `view`, in place. */
export function applyTaskEvent(view: TaskView, event: StoredTaskEvent): void {
  const { at, seq } = event;
  function setState(state: TaskState, note?: string): void {
    view.state = state;
    view.status = { at, seq, note };
  }
  function positionOf({ artifactId }: Artifact): number {
    const position = view.artifactPositions.get(artifactId) ?? view.artifactPositions.size;
    view.artifactPositions.set(artifactId, position);
    return position;
  }
  function addAgentMessage(text: string): void {
    if (text) view.history.push({ role: "agent", at, message: { messageId: `${seq}`, parts: [{ text }] } });
  }

  view.guard = addToGuardReport(view.guard, event);
  switch (event.type) {
    case "message":
      view.history.push({ role: "user", at, message: event.message });
      view.detached = false;
      if (view.state !== "working") setState("queued");
      break;
    case "started":
      if (view.reply) view.earlierReplies.unshift(replyArtifact(view));
      view.turn++;
      view.reply = "";
      if (!hasEnded(view.state)) setState("working");
      break;
    case "progress":
      setState("working", event.text);
      break;
    case "text":
      view.reply += event.text;
      break;
    case "chunk":
      positionOf(event.artifact);
      break;
    case "artifact":
      view.artifacts = withArtifact(view.artifacts, event.artifact, event.append);
      if (positionOf(event.artifact) < view.artifactPositions.size - 1)
        view.artifacts.sort((a, b) => positionOf(a) - positionOf(b));
      break;
    case "detached":
      view.detached = true;
      break;
    case "asked":
      addAgentMessage(event.text);
      setState("input-required", event.text);
      break;
    case "requeued":
      addAgentMessage(view.reply);
      setState("queued");
      break;
    case "ended":
      if (event.state === "completed") addAgentMessage(view.reply);
      setState(event.state, event.reason);
      break;
    case "late":
      view.late = { at, whole: event.whole };
      break;
  }
}

function withArtifact(artifacts: Artifact[], artifact: Artifact, append = false): Artifact[] {
  const index = artifacts.findIndex(({ artifactId }) => artifactId === artifact.artifactId);
  const known = artifacts[index];
  if (!known) return [...artifacts, artifact];
  const parts: Part[] = append ? [...known.parts, ...artifact.parts] : artifact.parts;
  return artifacts.with(index, { ...known, ...artifact, parts });
}
