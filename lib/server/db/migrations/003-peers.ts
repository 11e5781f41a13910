import { sqlMigration } from "./statements";

export const peers = sqlMigration(`
  create table peers (
    endpoint_id text not null, id text not null, name text not null, address text not null,
    description text not null, timeout_ms integer, credential text,
    primary key (endpoint_id, id)
  );

  create table calls (
    task_id text primary key, peer text not null, phase text not null, thread text not null,
    polls integer not null, due_at bigint, lease text not null, busy_until bigint not null
  );
  create index calls_due on calls (due_at) where due_at is not null;

  create table home_channels (endpoint_id text primary key, sealed text, error text);

  create table notices (
    endpoint_id text not null, id text not null, task_id text not null, seq integer not null,
    due_at bigint not null, failures integer not null,
    primary key (endpoint_id, id)
  );

  create table facts (name text primary key, value text not null)`);
