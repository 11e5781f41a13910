import { sqlMigration } from "./statements";

export const tasks = sqlMigration(`
  create table endpoints (
    id text primary key, name text not null, settings text not null, runner_seen_at bigint not null
  );

  create table tokens (
    id text primary key, endpoint_id text not null, label text not null, hash text not null,
    reply_window_ms integer, created_at bigint not null, revoked_at bigint
  );
  create index tokens_of_endpoint on tokens (endpoint_id);

  create table tasks (
    id text primary key, endpoint_id text not null, caller text not null, context_id text not null,
    dialect text not null, preview text not null, created_at bigint not null,
    flagged integer not null, has_webhooks integer not null,
    state text not null, seq integer not null, turns integer not null, status_at bigint not null,
    ended_at bigint, alive_at bigint, offered_until bigint, caller_left text,
    unread integer not null, hold text not null
  );
  create index tasks_by_state on tasks (endpoint_id, state, id);
  create index tasks_by_caller on tasks (endpoint_id, caller, id);
  create index tasks_by_status_time on tasks (endpoint_id, caller, status_at, id);
  create index tasks_by_context on tasks (context_id, endpoint_id, caller, id);
  create index tasks_running on tasks (alive_at) where alive_at is not null;
  create index tasks_ended on tasks (ended_at) where ended_at is not null;

  create table task_events (
    task_id text not null, seq integer not null, at bigint not null, message_key text, body text not null,
    primary key (task_id, seq)
  );
  create unique index task_events_by_message on task_events (message_key) where message_key is not null;

  create table task_counts (
    endpoint_id text not null, caller text not null, state text not null, count integer not null,
    primary key (endpoint_id, caller, state)
  );

  create table webhooks (
    task_id text not null, id text not null, dialect text not null, sealed text not null,
    news integer not null, due_at bigint, busy_until bigint not null,
    failures integer not null, error text, delivered_at bigint,
    primary key (task_id, id)
  );
  create index webhooks_due on webhooks (due_at) where due_at is not null;

  create table audit (
    endpoint_id text not null, id text not null, at bigint not null,
    caller text not null, actor text not null, address text not null,
    action text not null, outcome text not null, task_id text, detail text not null,
    primary key (endpoint_id, id)
  )`);
