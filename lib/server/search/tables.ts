import type { Generated } from "kysely";
import type { Database } from "../database";

/** The search index is derived from the tasks, and differs by database. So a copy leaves it out, and rebuilds it. */
type SearchTables = {
  /** A task has new text, up to this event. Rows are only added and deleted, so a writer never waits for one. */
  search_backlog: { task_id: string; seq: number };
  task_texts: {
    /** On SQLite only: its row in `task_grams`. */
    id: Generated<number>;
    task_id: string;
    /** The last event that was read. */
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
