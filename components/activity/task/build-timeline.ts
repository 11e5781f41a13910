import {
  type DetachReason,
  hasEnded,
  type StoredTaskEvent,
  type TaskActor,
  type TaskState,
} from "@/lib/a2a/task/events";
import { applyTaskEvent, buildTaskView } from "@/lib/a2a/task/view";

/** A period that a task spent in one state. `overtime` runs from the task's end to its late result. */
export type TimelinePhase = { state: TaskState | "overtime"; from: number; to: number };

export type TimelineEntry = { seq: number; at: number; text: string; mark?: "detached" | "late" };

const DETACH_LABELS: Record<DetachReason, string> = {
  window: "The caller detached: its reply window ended",
  "hang-up": "The caller detached: it hung up",
  restart: "The caller detached: the console restarted",
  "at-once": "The caller did not wait",
};

const PARTY_LABELS: Record<TaskActor, string> = {
  caller: "the caller",
  operator: "the operator",
  runner: "a runner",
  console: "the console",
  peer: "the peer",
};

function describeEnding({ state, by }: Extract<StoredTaskEvent, { type: "ended" }>): string {
  if (state === "failed") return "Failed";
  return `${{ completed: "Completed", canceled: "Cancelled", rejected: "Rejected" }[state]} by ${PARTY_LABELS[by]}`;
}

function describeEvent(
  event: StoredTaskEvent,
  outbound: boolean,
): Pick<TimelineEntry, "text" | "mark"> | undefined {
  switch (event.type) {
    case "message":
      if (outbound) return { text: event.seq > 1 ? "Answered the peer" : "Sent to the peer" };
      return {
        text: event.seq > 1 ? "The caller wrote again" : event.retryOf ? "Queued as a retry" : "Queued",
      };
    case "started":
      return event.by === "runner" ? { text: "A runner started" } : undefined;
    case "detached":
      return { text: DETACH_LABELS[event.why], mark: "detached" };
    case "asked":
      return { text: outbound ? "The peer asked for input" : "The caller was asked for input" };
    case "requeued":
      return { text: "Queued for its next turn" };
    case "ended":
      return { text: describeEnding(event) };
    case "collected":
      return { text: "The caller came back for the outcome" };
    case "released":
      return {
        text: outbound ? "The original was sent, as a new task" : "The original was released to the caller",
      };
    case "late":
      return {
        text: `A ${event.whole ? "" : "partial "}result came after the end, and is attached`,
        mark: "late",
      };
    default:
      return undefined;
  }
}

/** Builds the timeline from a task's events. An unfinished task's last phase extends to `now`. */
export function buildTimeline(
  events: StoredTaskEvent[],
  now: number,
): { phases: TimelinePhase[]; entries: TimelineEntry[] } {
  const view = buildTaskView([]);
  const phases: TimelinePhase[] = [];
  const entries: TimelineEntry[] = [];
  const outbound = events.some((event) => event.type === "started" && event.by === "peer");
  for (const event of events) {
    const { seq, at } = event;
    applyTaskEvent(view, event);
    const entry = describeEvent(event, outbound);
    const completedAfterDetach = event.type === "ended" && event.state === "completed" && view.detached;
    const lateText = `${entry?.text}. The late result is kept for the caller`;
    if (completedAfterDetach) entries.push({ seq, at, text: lateText, mark: "late" });
    else if (entry) entries.push({ seq, at, ...entry });

    const last = phases.at(-1);
    if (event.type === "late") phases.push({ state: "overtime", from: last?.to ?? at, to: at });
    else if (last && (event.type === "ended" || !hasEnded(view.state))) last.to = at;
    if (!hasEnded(view.state) && view.state !== last?.state)
      phases.push({ state: view.state, from: at, to: at });
  }
  const last = phases.at(-1);
  if (last && !hasEnded(view.state)) last.to = Math.max(last.to, now);
  // Drop zero-length phases, such as an operator's answer, except for an inbound task's first phase.
  return { phases: phases.filter(({ from, to }, index) => to > from || (index === 0 && !outbound)), entries };
}
