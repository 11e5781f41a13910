import type { Generated } from "kysely";
import type { Database } from "../db/database";

/** The index is derived data and differs by dialect, so a database copy omits it and rebuilds it. */
type SearchTables = {
  /** Tasks with unindexed text up to `seq`. Rows are never updated, so writers never wait for a lock. */
  search_backlog: { task_id: string; seq: number };
  task_texts: {
    /** On SQLite only: its row in `task_grams`. */
    id: Generated<number>;
    task_id: string;
    /** The last event that was indexed. */
    seq: number;
    /** The task's id and its context's, each between spaces. */
    ids: string;
    text: string;
    /** On PostgreSQL only: an array literal. */
    grams: Generated<string>;
  };
  /** On SQLite only: an FTS5 table whose words are the grams. */
  task_grams: { rowid: number; grams: string };
};

export const withSearchTables = (db: Database) => db.withTables<SearchTables>();
