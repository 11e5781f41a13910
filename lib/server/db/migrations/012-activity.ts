import { sqlMigration } from "./statements";

export const activity = sqlMigration(`
  create table turns (
    endpoint_id text not null, id text not null, subject text not null, version bigint not null,
    started_at bigint not null, ended_at bigint, alive_at bigint not null, changed_at bigint not null,
    summary text not null, detail text not null,
    primary key (endpoint_id, id)
  );
  create index turns_started on turns (endpoint_id, started_at, id);
  create index turns_changed on turns (endpoint_id, changed_at);
  create index turns_subject on turns (endpoint_id, subject);
  create index turns_open on turns (endpoint_id, alive_at) where ended_at is null;

  create table turn_usage (
    endpoint_id text not null, runner text not null, sealed text not null, changed_at bigint not null,
    primary key (endpoint_id, runner)
  );

  create table turn_decisions (
    endpoint_id text not null, id text not null, sealed text not null, created_at bigint not null,
    primary key (endpoint_id, id)
  );

  alter table endpoints add column alert_channel text;
  alter table endpoints add column was_online integer not null default 0;
  alter table endpoints add column offline_at bigint;
  alter table notices add column text text not null default ''`);
