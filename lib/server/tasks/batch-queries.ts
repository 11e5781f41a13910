// The statements that nearly every batch of the task log runs.
import { type SelectQueryBuilder, sql } from "kysely";
import type { Database } from "../db/database";
import { isPostgres } from "../db/dialect";
import { preparedListQuery, preparedQuery } from "../db/prepared";
import type { Tables } from "../db/tables";

export type TaskQueryBuilder = SelectQueryBuilder<Tables, "tasks", object>;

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

export const insertAuditEntries = preparedListQuery((db, rows: Tables["audit"][]) =>
  db.insertInto("audit").values(rows),
);

export const insertTaskEvents = preparedListQuery((db, rows: Tables["task_events"][]) =>
  db.insertInto("task_events").values(rows),
);

/** Selects the tasks, and locks them until the transaction ends. SQLite has one writer, and no row locks. */
export function lockRows(db: Database, tasks: TaskQueryBuilder, { skipLocked = false } = {}) {
  const query = tasks.selectAll();
  if (!isPostgres(db)) return query;
  return skipLocked ? query.forUpdate().skipLocked() : query.forUpdate();
}

/** Locking in id order makes deadlocks between instances rare. */
export const selectTasksForUpdate = preparedListQuery((db, ids: string[]) =>
  lockRows(db, db.selectFrom("tasks").where("id", "in", ids).orderBy("id")),
);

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

/** Finds the endpoint if it has a home channel, which for the agent `fixedHomeAgent` is in no table. */
export const selectIfHasHomeChannel = preparedQuery((db, id: string, fixedHomeAgent: string) =>
  db
    .selectFrom("endpoints")
    .leftJoin("home_channels", "endpoint_id", "id")
    .select("id")
    .where("id", "=", id)
    .where(({ or, eb }) => or([eb("sealed", "is not", null), eb("name", "=", fixedHomeAgent)])),
);
