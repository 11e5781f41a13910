import type { TaskEvent } from "./events";

/** The event as it was before the outbound guard changed it. The event must already be unsealed. */
export function unguarded(event: TaskEvent): TaskEvent {
  if (!("original" in event) || !event.original) return event;
  const { original, redacted: _, withheld: __, ...rest } = event;
  return { ...rest, ...original } as TaskEvent;
}

const lastRelease = (events: TaskEvent[]): number => events.findLastIndex(({ type }) => type === "released");

/** Restores the original content of every event that precedes the owner's last release. */
export function withReleases(events: TaskEvent[]): TaskEvent[] {
  const released = lastRelease(events);
  return events.map((event, index) => (index < released ? unguarded(event) : event));
}

/** Whether the guard has redacted or withheld something that the owner has not yet released. */
export const hasUnreleased = (events: TaskEvent[]): boolean =>
  events.slice(lastRelease(events) + 1).some((event) => "original" in event && event.type !== "progress");
