import type { Migration } from "kysely";
import { isPostgres } from "../dialect";
import { sqlMigration } from "./statements";

const BACKLOG = `
  create table search_backlog (task_id text not null, seq integer not null, primary key (task_id, seq))`;

const onSqlite = sqlMigration(`${BACKLOG};
  create table task_texts (
    id integer primary key, task_id text not null unique, seq integer not null, ids text not null, text text not null
  );
  create virtual table task_grams using fts5(
    grams, content = '', contentless_delete = 1, detail = none, tokenize = ascii
  )`);

// pg_trgm is avoided because it is an extension, and under the C locale it indexes only ASCII.
const onPostgres = sqlMigration(`${BACKLOG};
  create table task_texts (
    task_id text primary key, seq integer not null, ids text not null, text text not null, grams integer[] not null
  );
  alter table task_texts alter column grams set storage external;
  create index task_texts_by_gram on task_texts using gin (grams)`);

/** The tables start empty. At the next start, `queueUnindexed` queues the existing tasks for indexing. */
export const search: Migration = {
  up: (db) => (isPostgres(db) ? onPostgres : onSqlite).up(db),
};
