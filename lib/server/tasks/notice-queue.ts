import { v7 as uuid } from "uuid";
import { NO_LEASE, type Tables } from "../db/tables";
import type { TaskBatch } from "./batch";

export type NoticeEvent = Pick<Tables["notices"], "endpoint_id" | "task_id" | "seq">;

/** Queues the events whose agent has a home channel, in the batch's transaction. Returns whether any were. */
export async function queueNotices(
  { db, now, fixedHomeAgent = "" }: TaskBatch,
  events: NoticeEvent[],
): Promise<boolean> {
  const withChannel = await db
    .selectFrom("endpoints")
    .leftJoin("home_channels", "endpoint_id", "id")
    .select("id")
    .where("id", "in", [...new Set(events.map(({ endpoint_id }) => endpoint_id))])
    .where(({ or, eb }) => or([eb("sealed", "is not", null), eb("name", "=", fixedHomeAgent)]))
    .execute();
  const rows = events
    .filter(({ endpoint_id }) => withChannel.some(({ id }) => id === endpoint_id))
    .map((event) => ({ ...event, ...NO_LEASE, id: uuid(), due_at: now, failures: 0 }));
  if (rows.length > 0) await db.insertInto("notices").values(rows).execute();
  return rows.length > 0;
}
