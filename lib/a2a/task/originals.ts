import type { StoredTaskEvent } from "./events";

/** The event as it was before the outbound guard changed it. The event must already be unsealed. */
export function restoreOriginal(event: StoredTaskEvent): StoredTaskEvent {
  if (!("original" in event) || !event.original) return event;
  const { original, redacted: _, withheld: __, ...rest } = event;
  return { ...rest, ...original } as StoredTaskEvent;
}

const lastRelease = (events: StoredTaskEvent[]): number =>
  events.findLastIndex(({ type }) => type === "released");

/** Restores the original content of every event that precedes the owner's last release. */
export function withReleasedOriginals(events: StoredTaskEvent[]): StoredTaskEvent[] {
  const released = lastRelease(events);
  return events.map((event, index) => (index < released ? restoreOriginal(event) : event));
}

/** Whether the guard has redacted or withheld something that the owner has not yet released. */
export const hasUnreleasedOriginals = (events: StoredTaskEvent[]): boolean =>
  events.slice(lastRelease(events) + 1).some((event) => "original" in event && event.type !== "progress");
