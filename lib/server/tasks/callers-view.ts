import type { StoredTaskEvent } from "@/lib/a2a/task/events";
import { withReleasedOriginals } from "@/lib/a2a/task/originals";
import { buildTaskView, type TaskView } from "@/lib/a2a/task/view";
import { unsealEvents } from "./sealed-fields";
import { readEventsBatched } from "./task";
import type { TaskLog } from "./task-log";

/**
 * Returns the events that a task's caller may see. Originals that the owner has released are restored, and
 * anything that the worker sent after a cancel is removed.
 */
export function eventsVisibleToCaller({ secret }: TaskLog, stored: StoredTaskEvent[]): StoredTaskEvent[] {
  const released = stored.some(({ type }) => type === "released");
  const events = released ? withReleasedOriginals(unsealEvents(secret, stored)) : stored;
  const cancel = events.findIndex((event) => event.type === "ended" && event.state === "canceled");
  return cancel < 0 ? events : events.slice(0, cancel + 1);
}

export const readCallerTaskView = async (log: TaskLog, id: string): Promise<TaskView> =>
  buildTaskView(eventsVisibleToCaller(log, await readEventsBatched(log.db, id)));
