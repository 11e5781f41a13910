import { sqlMigration } from "./statements";

export const runners = sqlMigration(`
  create table runners (
    endpoint_id text not null, instance text not null, runner text not null,
    beats bigint not null, seen_at bigint not null,
    primary key (endpoint_id, instance)
  );

  create table inbox_leases (
    endpoint_id text primary key, holder text, last_runner text, cursor_block bigint, cursor_time bigint
  );

  create table message_claims (
    endpoint_id text not null, id text not null, block_time bigint not null,
    instance text not null, reply_id text, reply text,
    primary key (endpoint_id, id)
  )`);
