import type { TaskEvent } from "@/lib/a2a/model/events";
import { withReleases } from "@/lib/a2a/model/originals";
import { type Story, storyOf } from "@/lib/a2a/model/story";
import { unsealEvents } from "./sealed-fields";
import { readEvents } from "./task";
import type { TaskLog } from "./task-log";

/**
 * Returns the events that a task's caller may see. Originals that the owner has released are restored, and
 * anything that the worker sent after a cancel is removed.
 */
export function callersEvents({ secret }: Pick<TaskLog, "secret">, stored: TaskEvent[]): TaskEvent[] {
  const released = stored.some(({ type }) => type === "released");
  const events = released ? withReleases(unsealEvents(secret, stored)) : stored;
  const cancel = events.findIndex((event) => event.type === "ended" && event.state === "canceled");
  return cancel < 0 ? events : events.slice(0, cancel + 1);
}

export const readCallersStory = async (log: TaskLog, id: string): Promise<Story> =>
  storyOf(callersEvents(log, await readEvents(log.db, id)));
