import { type TaskName, wireTask, wireUpdate } from "@/lib/a2a/dialects/wire";
import { hasEnded, isSettled } from "@/lib/a2a/model/events";
import { advance, type Story, storyOf } from "@/lib/a2a/model/story";
import { callersEvents, readCallersStory } from "../tasks/callers-view";
import { readEvents } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { unlessWriteFailure } from "./side-writes";
import type { Admitted } from "./visit";

/** The legacy client and a Hermes Agent time out after 120 seconds. */
const SHORT_WINDOW = 100;

const EVENTS_AT_ONCE = 16;

/** A missed signal, which can happen between processes, delays a response by at most this long. */
const LOOK_EVERY_MS = 5000;

/**
 * Returns slightly less than the reply window, because the default of 300 seconds is also when Node's `fetch`
 * times out. A token with its own window shows that a Hermes Agent's user has raised its time-out.
 */
export function waitMsOf({
  guest,
  dialect,
  hermesAgent,
}: Pick<Admitted, "guest" | "dialect" | "hermesAgent">): number {
  const impatient = dialect === "legacy" || (hermesAgent && !guest.ownWindow);
  const ms = 1000 * Math.min(guest.replyWindow, impatient ? SHORT_WINDOW : Infinity);
  return ms - Math.min(5000, ms / 20);
}

/** Returns the task once it settles, or its current state if the wait times out or the caller leaves. */
export async function awaitReply(log: TaskLog, id: string, ms: number, signal: AbortSignal): Promise<Story> {
  async function look(): Promise<Story | undefined> {
    // Read errors are ignored, so that the wait survives a restart of the database.
    const story = await readCallersStory(log, id).catch(() => undefined);
    return story && isSettled(story.state) ? story : undefined;
  }
  const settled = await log.signals.until(`settled:${id}`, look, { ms, signal, everyMs: LOOK_EVERY_MS });
  if (settled) return settled;
  await log
    .change(id, (change) =>
      change.detach(signal.aborted ? "hang-up" : log.signals.closed ? "restart" : "window"),
    )
    .catch(unlessWriteFailure);
  return { ...(await readCallersStory(log, id)), detached: true };
}

type Following = {
  historyLength?: number;
  signal: AbortSignal;
  /** Keep streaming if the task is already waiting for input. */
  throughQuestion: boolean;
};

/** Yields a snapshot of the task with its history, and then each update. */
export async function* follow(
  log: TaskLog,
  task: TaskName,
  { historyLength, signal, throughQuestion }: Following,
): AsyncGenerator<object> {
  const past = callersEvents(log, await readEvents(log.db, task.id));
  const story = storyOf(past);
  const began = past.splice(0).length;
  let seq = began;
  let done = throughQuestion ? hasEnded(story.state) : isSettled(story.state);
  async function look() {
    const events = await readEvents(log.db, task.id, seq, EVENTS_AT_ONCE).catch(() => []);
    return events.length > 0 ? events : undefined;
  }
  try {
    yield { task: wireTask(task, story, { historyLength }) };
    while (!done && !signal.aborted && !log.signals.closed) {
      // Sent content is dropped to save memory. One character remains to show that the reply has begun.
      Object.assign(story, {
        history: [],
        artifacts: [],
        earlierReplies: [],
        reply: story.reply.slice(0, 1),
      });
      const events = await log.signals.until(`changed:${task.id}`, look, { ms: LOOK_EVERY_MS, signal });
      for (const event of callersEvents(log, events ?? [])) {
        advance(story, event);
        seq = event.seq;
        const update = wireUpdate(task, story, event);
        if (update) yield update;
      }
      done = isSettled(story.state) && story.status.seq > began;
    }
  } finally {
    if (!done)
      await log
        .change(task.id, (change) => change.detach(log.signals.closed ? "restart" : "hang-up"))
        .catch(unlessWriteFailure);
  }
}
