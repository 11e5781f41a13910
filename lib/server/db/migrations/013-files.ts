import type { Migration } from "kysely";
import { isPostgres } from "../dialect";
import { sqlMigration } from "./statements";

export const files: Migration = {
  up: (db) =>
    sqlMigration(`
      create table task_files (
        id text primary key, endpoint_id text not null, task_id text, media_type text not null, created_at bigint not null
      );
      create index task_files_created on task_files (created_at);

      create table task_file_chunks (
        file_id text not null, position integer not null, bytes ${isPostgres(db) ? "bytea" : "blob"} not null,
        primary key (file_id, position)
      );

      alter table endpoints add column input_modes text`).up(db),
};
