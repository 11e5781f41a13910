import { type TaskName, wireTask, wireUpdate } from "@/lib/a2a/dialects/wire";
import { type Dialect, hasEnded, isSettled } from "@/lib/a2a/model/events";
import { advance, type Story, storyOf } from "@/lib/a2a/model/story";
import { callersEvents, readCallersStory } from "../tasks/callers-view";
import { readEvents } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";

/** The legacy client gives up at 120 seconds. */
const LEGACY_WINDOW = 100;

/** A wake-up that is missed, as one from another process can be, delays an answer by no more than this. */
const LOOK_EVERY_MS = 5000;

/** A little short of the window, since Node's `fetch` gives up at 300 seconds, which is the default. */
export function waitMsOf(replyWindow: number, dialect: Dialect): number {
  const ms = 1000 * (dialect === "legacy" ? Math.min(replyWindow, LEGACY_WINDOW) : replyWindow);
  return ms - Math.min(5000, ms / 20);
}

/** The task once it has settled, or as it is when the caller detaches. */
export async function awaitReply(log: TaskLog, id: string, ms: number, signal: AbortSignal): Promise<Story> {
  async function look(): Promise<Story | undefined> {
    // The caller waits on through a restart of the database.
    const story = await readCallersStory(log, id).catch(() => undefined);
    return story && isSettled(story.state) ? story : undefined;
  }
  const settled = await log.signals.until(`settled:${id}`, look, { ms, signal, everyMs: LOOK_EVERY_MS });
  if (settled) return settled;
  await log.change(id, (change) =>
    change.detach(signal.aborted ? "hang-up" : log.signals.closed ? "restart" : "window"),
  );
  return { ...(await readCallersStory(log, id)), detached: true };
}

type Following = {
  historyLength?: number;
  signal: AbortSignal /** Stay for the answer to a question that is open now. */;
  throughQuestion: boolean;
};

/** The task as it is, which holds all that came before, and then each thing that happens to it. */
export async function* follow(
  log: TaskLog,
  task: TaskName,
  { historyLength, signal, throughQuestion }: Following,
): AsyncGenerator<object> {
  const past = callersEvents(log, await readEvents(log.db, task.id));
  const story = storyOf(past);
  let seq = past.length;
  let done = throughQuestion ? hasEnded(story.state) : isSettled(story.state);
  async function look() {
    const events = await readEvents(log.db, task.id, seq).catch(() => []);
    return events.length > 0 ? events : undefined;
  }
  try {
    yield { task: wireTask(task, story, { historyLength }) };
    while (!done && !signal.aborted && !log.signals.closed) {
      const events = await log.signals.until(`changed:${task.id}`, look, { ms: LOOK_EVERY_MS, signal });
      for (const event of callersEvents(log, events ?? [])) {
        advance(story, event);
        seq = event.seq;
        const update = wireUpdate(task, story, event);
        if (update) yield update;
      }
      done = isSettled(story.state) && story.status.seq > past.length;
    }
  } finally {
    if (!done)
      await log.change(task.id, (change) => change.detach(log.signals.closed ? "restart" : "hang-up"));
  }
}
