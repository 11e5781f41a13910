// The search index's tables. SQLite keeps the grams in FTS5, and PostgreSQL in an array with a GIN index.

import { type Expression, type Generated, type SqlBool, sql } from "kysely";
import type { Database } from "../db/database";
import { isPostgres } from "../db/dialect";
import { preparedListQuery } from "../db/prepared";
import { toSearchGrams } from "./grams";

type BacklogRow = { task_id: string; seq: number };

/** `seq` is the last event that was indexed. `ids` has the task's id and its context's, between spaces. */
type TaskText = BacklogRow & { ids: string; text: string };

/** The index is derived data and differs by dialect, so a database copy omits it and rebuilds it. */
type SearchTables = {
  /** Tasks with unindexed text up to `seq`. Rows are never updated, so writers never wait for a lock. */
  search_backlog: BacklogRow;
  task_texts: TaskText & {
    /** On SQLite only: its row in `task_grams`. */
    id: Generated<number>;
    /** On PostgreSQL only: an array literal. */
    grams: Generated<string>;
  };
  /** On SQLite only: an FTS5 table whose words are the grams. */
  task_grams: { rowid: number; grams: string };
};

export const withSearchTables = (db: Database) => db.withTables<SearchTables>();

/** The key of an advisory lock. Any number that no other lock uses would do. */
const INDEX_LOCK = 9_000_001;

/** Until commit, stops other instances from indexing older text, or a task that is being deleted. */
export async function lockSearchIndex(transaction: Database): Promise<void> {
  if (isPostgres(transaction)) await sql`select pg_advisory_xact_lock(${INDEX_LOCK})`.execute(transaction);
}

/** Call this in the transaction that stores the text, so that no text can miss the index. */
export const addToSearchBacklog = preparedListQuery((db, rows: BacklogRow[]) =>
  withSearchTables(db).insertInto("search_backlog").values(rows),
);

async function deleteTexts(transaction: Database, taskIds: string[]): Promise<void> {
  const db = withSearchTables(transaction);
  if (!isPostgres(transaction)) {
    const rowids = db.selectFrom("task_texts").select("id").where("task_id", "in", taskIds);
    await db.deleteFrom("task_grams").where("rowid", "in", rowids).execute();
  }
  await db.deleteFrom("task_texts").where("task_id", "in", taskIds).execute();
}

/** Replaces the tasks' texts, and clears their backlog up to each `seq`. The index must be locked. */
export async function saveTaskTexts(transaction: Database, texts: TaskText[]): Promise<void> {
  const db = withSearchTables(transaction);
  const taskIds = texts.map(({ task_id }) => task_id);
  const gramsIn = ({ ids, text }: TaskText) => toSearchGrams(ids + text);
  await deleteTexts(transaction, taskIds);
  if (isPostgres(transaction)) {
    const rows = texts.map((each) => ({ ...each, grams: `{${gramsIn(each).join(",")}}` }));
    await db.insertInto("task_texts").values(rows).execute();
  } else {
    const last = await db.selectFrom("task_texts").select("id").orderBy("id", "desc").limit(1).execute();
    const rows = texts.map((each, index) => ({ ...each, id: (last[0]?.id ?? 0) + index + 1 }));
    await db.insertInto("task_texts").values(rows).execute();
    await db
      .insertInto("task_grams")
      .values(rows.map((row) => ({ rowid: row.id, grams: gramsIn(row).join(" ") })))
      .execute();
  }
  await db
    .deleteFrom("search_backlog")
    .where("task_id", "in", taskIds)
    .where("seq", "<=", sql<number>`(select seq from task_texts where task_id = search_backlog.task_id)`)
    .execute();
}

/** Call this in the transaction that deletes the tasks. */
export async function removeFromSearchIndex(transaction: Database, taskIds: string[]): Promise<void> {
  await lockSearchIndex(transaction);
  await deleteTexts(transaction, taskIds);
  await withSearchTables(transaction).deleteFrom("search_backlog").where("task_id", "in", taskIds).execute();
}

const ftsRows = (grams: number[]) =>
  sql`select rowid from task_grams where task_grams match ${grams.join(" ")}`;

/** An indexed condition on `task_texts`: the text has all of these grams. */
export function hasGrams(db: Database, grams: number[]): Expression<SqlBool> {
  if (grams.length === 0) return sql`true`;
  return isPostgres(db) ? sql`grams @> ${`{${grams.join(",")}}`}::integer[]` : sql`id in (${ftsRows(grams)})`;
}

/** Whether at least `count` texts have all of these grams. It reads no more than that many. */
export async function hasManyMatches(db: Database, grams: number[], count: number): Promise<boolean> {
  if (grams.length === 0) return true;
  const rows = isPostgres(db) ? sql`select 1 from task_texts where ${hasGrams(db, grams)}` : ftsRows(grams);
  return (await sql`${rows} limit 1 offset ${count - 1}`.execute(db)).rows.length > 0;
}
