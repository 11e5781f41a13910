import type { TaskEvent } from "./events";

/** The event as it was before the outbound guard changed it. It must have been unsealed. */
export function unguarded(event: TaskEvent): TaskEvent {
  if (!("original" in event) || !event.original) return event;
  const { original, redacted: _, withheld: __, ...rest } = event;
  return { ...rest, ...original } as TaskEvent;
}

const lastRelease = (events: TaskEvent[]): number => events.findLastIndex(({ type }) => type === "released");

/** The events with the originals that the owner has released in place of what the guard made of them. */
export function withReleases(events: TaskEvent[]): TaskEvent[] {
  const released = lastRelease(events);
  return events.map((event, index) => (index < released ? unguarded(event) : event));
}

/** Whether the guard has kept something back that the owner could still release. */
export const hasUnreleased = (events: TaskEvent[]): boolean =>
  events.slice(lastRelease(events) + 1).some((event) => "original" in event && event.type !== "progress");
