// Owner-only task data is sealed with the console's secret before it is stored: the originals of text that
// the guard changed, a program's log, and output that the guard has not checked yet.

import type { TaskRecord } from "@/lib/a2a/state-machine";
import type { StoredTaskEvent, TaskEvent } from "@/lib/a2a/task/events";
import { sealForStorage, unsealFromStorage } from "../db/sealing";

type Stored<T> = T & { sealed?: string };

const sealFields = (secret: string, fields: object): string => sealForStorage(secret, "tasks", fields);

export function sealEvent(secret: string, event: TaskEvent): Stored<TaskEvent> {
  if (event.type === "log") return { ...event, text: "", sealed: sealFields(secret, { text: event.text }) };
  if (event.type === "chunk") {
    const { artifact } = event;
    const sealed = sealFields(secret, { artifact });
    return { ...event, artifact: { ...artifact, name: undefined, parts: [] }, sealed };
  }
  if (!("original" in event)) return event;
  return { ...event, original: undefined, sealed: sealFields(secret, { original: event.original }) };
}

/** If the secret has changed, the sealed fields stay hidden, just as they are for the caller. */
function unsealFields<T extends object>(secret: string, { sealed, ...value }: Stored<T>): T {
  return { ...value, ...(sealed && unsealFromStorage<object>(secret, "tasks", sealed)) } as T;
}

export const unsealEvents = (secret: string, events: StoredTaskEvent[]): StoredTaskEvent[] =>
  events.map((event) => unsealFields(secret, event));

export function sealTaskRecord(secret: string, record: TaskRecord): TaskRecord {
  const { lease } = record;
  if (!lease || (!lease.held && !lease.before && lease.tails.length === 0)) return record;
  const { held, before, tails } = lease;
  const sealed = sealFields(secret, { held, before, tails });
  const stored = { ...lease, held: "", before: "", tails: [], sealed };
  return { ...record, lease: stored };
}

export const unsealTaskRecord = (secret: string, record: TaskRecord): TaskRecord => ({
  ...record,
  lease: record.lease && unsealFields(secret, record.lease),
});
