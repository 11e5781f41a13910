// The statements that nearly every batch of the task log runs.
import { sql } from "kysely";
import { isPostgres } from "../db/dialect";
import { preparedListQuery } from "../db/prepared";
import type { Tables } from "../db/tables";

const MUTABLE_COLUMNS = [
  "dialect",
  "flagged",
  "outlasted",
  "has_webhooks",
  "state",
  "seq",
  "turns",
  "status_at",
  "ended_at",
  "alive_at",
  "offered_until",
  "caller_left",
  "unread",
  "hold",
  "bytes",
];
const UPSERT_COLUMNS = Object.fromEntries(
  MUTABLE_COLUMNS.map((column) => [column, sql.ref(`excluded.${column}`)]),
);

export const upsertTasks = preparedListQuery((db, rows: Tables["tasks"][]) =>
  db
    .insertInto("tasks")
    .values(rows)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(UPSERT_COLUMNS)),
);

export const insertTaskEvents = preparedListQuery((db, rows: Tables["task_events"][]) =>
  db.insertInto("task_events").values(rows),
);

/** Locking in id order makes deadlocks between instances rare. SQLite has one writer, and no row locks. */
export const selectTasksForUpdate = preparedListQuery((db, ids: string[]) => {
  const query = db.selectFrom("tasks").selectAll().where("id", "in", ids).orderBy("id");
  return isPostgres(db) ? query.forUpdate() : query;
});

export const addToTaskCounts = preparedListQuery((db, rows: Tables["task_counts"][]) =>
  db
    .insertInto("task_counts")
    .values(rows)
    .onConflict((conflict) =>
      conflict.columns(["endpoint_id", "caller", "peer", "state"]).doUpdateSet({
        count: sql`task_counts.count + excluded.count`,
        bytes: sql`task_counts.bytes + excluded.bytes`,
      }),
    ),
);
