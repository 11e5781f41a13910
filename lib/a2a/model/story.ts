import { hasEnded, type TaskEvent, type TaskState } from "./events";
import { addToReport, type GuardReport, NO_GUARD_REPORT } from "./guard-notice";
import type { Artifact, Message, Part } from "./message";

export type Line = { role: "user" | "agent"; at: number; message: Message };

/** A task's current state, folded from its events. Callers and the monitor both read tasks this way. */
export type Story = {
  state: TaskState;
  /** When the status last changed, and the event that changed it. */
  status: { at: number; seq: number; note?: string };
  /** The caller stopped waiting for this turn. */
  detached: boolean;
  history: Line[];
  /** How many turns a worker has begun. */
  turn: number;
  /** The newest turn's reply so far. */
  reply: string;
  earlierReplies: Artifact[];
  artifacts: Artifact[];
  /** Each artifact's position, by id. One that the guard held back keeps its first chunk's position. */
  places: Map<string, number>;
  guard: GuardReport;
  /** Set if a worker finished after the task had ended. `whole` means that it completed. */
  late?: { at: number; whole: boolean };
};

export function storyOf(events: TaskEvent[]): Story {
  const story: Story = {
    state: "queued",
    status: { at: 0, seq: 0 },
    detached: false,
    history: [],
    turn: 0,
    reply: "",
    earlierReplies: [],
    artifacts: [],
    places: new Map(),
    guard: NO_GUARD_REPORT,
  };
  for (const event of events) advance(story, event);
  return story;
}

export const replyOf = ({ turn, reply }: Story, text = reply): Artifact => ({
  artifactId: `reply-${turn}`,
  name: "reply",
  parts: [{ text }],
});

/** Applies one event to `view`, in place. */
export function advance(story: Story, event: TaskEvent): void {
  const { at, seq } = event;
  function become(state: TaskState, note?: string): void {
    story.state = state;
    story.status = { at, seq, note };
  }
  function placeOf({ artifactId }: Artifact): number {
    const place = story.places.get(artifactId) ?? story.places.size;
    story.places.set(artifactId, place);
    return place;
  }
  function say(text: string): void {
    if (text) story.history.push({ role: "agent", at, message: { messageId: `${seq}`, parts: [{ text }] } });
  }

  story.guard = addToReport(story.guard, event);
  switch (event.type) {
    case "message":
      story.history.push({ role: "user", at, message: event.message });
      story.detached = false;
      if (story.state !== "working") become("queued");
      break;
    case "started":
      if (story.reply) story.earlierReplies.unshift(replyOf(story));
      story.turn++;
      story.reply = "";
      if (!hasEnded(story.state)) become("working");
      break;
    case "progress":
      become("working", event.text);
      break;
    case "text":
      story.reply += event.text;
      break;
    case "chunk":
      placeOf(event.artifact);
      break;
    case "artifact":
      story.artifacts = withArtifact(story.artifacts, event.artifact, event.append);
      if (placeOf(event.artifact) < story.places.size - 1)
        story.artifacts.sort((a, b) => placeOf(a) - placeOf(b));
      break;
    case "detached":
      story.detached = true;
      break;
    case "asked":
      say(event.text);
      become("input-required", event.text);
      break;
    case "requeued":
      say(story.reply);
      become("queued");
      break;
    case "ended":
      if (event.state === "completed") say(story.reply);
      become(event.state, event.reason);
      break;
    case "late":
      story.late = { at, whole: event.whole };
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
