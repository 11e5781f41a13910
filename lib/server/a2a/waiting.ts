import { type TaskIds, toWireTask, toWireUpdate } from "@/lib/a2a/dialects/wire-task";
import { hasEnded, isSettled } from "@/lib/a2a/task/events";
import { applyTaskEvent, buildTaskView, type TaskView } from "@/lib/a2a/task/view";
import { ignoreWriteFailure } from "../db/outages";
import { eventsVisibleToCaller, readCallerTaskView } from "../tasks/callers-view";
import { readTaskEvents } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import type { AuthenticatedContext } from "./request-context";

/** The legacy client and a Hermes Agent time out after 120 seconds. */
const SHORT_WINDOW_SECONDS = 100;

const MAX_READ_AHEAD_EVENTS = 16;

/** A missed signal, which can happen between processes, delays a response by at most this long. */
const POLL_INTERVAL_MS = 5000;

/**
 * Returns slightly less than the reply window, because the default of 300 seconds is also when Node's `fetch`
 * times out. A token with its own window shows that a Hermes Agent's user has raised its time-out.
 */
export function getReplyWaitMs({ principal, dialect, hermesAgent }: AuthenticatedContext): number {
  const hasShortTimeout = dialect === "legacy" || (hermesAgent && !principal.ownWindow);
  const ms = 1000 * Math.min(principal.replyWindow, hasShortTimeout ? SHORT_WINDOW_SECONDS : Infinity);
  return ms - Math.min(5000, ms / 20);
}

/** Returns the task once it settles, or its current state if the wait times out or the caller leaves. */
export async function awaitReply(
  log: TaskLog,
  id: string,
  ms: number,
  signal: AbortSignal,
  { isNew = false } = {},
): Promise<TaskView> {
  let checks = 0;
  async function check(): Promise<TaskView | undefined> {
    // A task that was stored in this same tick cannot have settled.
    if (checks++ === 0 && isNew) return undefined;
    // Read errors are ignored, so that the wait survives a restart of the database.
    const view = await readCallerTaskView(log, id).catch(() => undefined);
    return view && isSettled(view.state) ? view : undefined;
  }
  const options = { ms, signal, everyMs: POLL_INTERVAL_MS };
  const settled = await log.signals.waitFor(`settled:${id}`, check, options);
  if (settled) return settled;
  const why = signal.aborted ? "hang-up" : log.signals.closed ? "restart" : "window";
  await log.change(id, (machine) => machine.detach(why)).catch(ignoreWriteFailure);
  return { ...(await readCallerTaskView(log, id)), detached: true };
}

type StreamOptions = {
  historyLength?: number;
  signal: AbortSignal;
  /** Keep streaming if the task is already waiting for input. */
  throughQuestion: boolean;
};

/** Yields a snapshot of the task with its history, and then each update. */
export async function* streamTaskUpdates(
  log: TaskLog,
  task: TaskIds,
  { historyLength, signal, throughQuestion }: StreamOptions,
): AsyncGenerator<object> {
  const past = eventsVisibleToCaller(log, await readTaskEvents(log.db, task.id));
  const view = buildTaskView(past);
  const startSeq = past.splice(0).length;
  let seq = startSeq;
  let done = throughQuestion ? hasEnded(view.state) : isSettled(view.state);
  async function check() {
    const events = await readTaskEvents(log.db, task.id, seq, MAX_READ_AHEAD_EVENTS).catch(() => []);
    return events.length > 0 ? events : undefined;
  }
  try {
    yield { task: toWireTask(task, view, { historyLength }) };
    while (!done && !signal.aborted && !log.signals.closed) {
      // Sent content is dropped to save memory. One character remains to show that the reply has begun.
      Object.assign(view, { history: [], artifacts: [], earlierReplies: [] });
      view.reply = view.reply.slice(0, 1);
      const events = await log.signals.waitFor(`changed:${task.id}`, check, { ms: POLL_INTERVAL_MS, signal });
      for (const event of eventsVisibleToCaller(log, events ?? [])) {
        applyTaskEvent(view, event);
        seq = event.seq;
        const update = toWireUpdate(task, view, event);
        if (update) yield update;
      }
      done = isSettled(view.state) && view.status.seq > startSeq;
    }
  } finally {
    const why = log.signals.closed ? "restart" : "hang-up";
    if (!done) await log.change(task.id, (machine) => machine.detach(why)).catch(ignoreWriteFailure);
  }
}
