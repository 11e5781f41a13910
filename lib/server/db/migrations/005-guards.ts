import { sqlMigration } from "./statements";

export const guards = sqlMigration(`
  alter table tokens add column trusted integer not null default 0;
  alter table tasks add column trusted integer not null default 0;

  alter table endpoints add column address text;
  create index endpoints_by_name on endpoints (name);

  alter table tasks add column bytes bigint not null default 0;
  update tasks set bytes = (
    select coalesce(sum(octet_length(body)), 0) from task_events where task_id = tasks.id
  );
  alter table task_counts add column bytes bigint not null default 0;
  update task_counts set bytes = (
    select coalesce(sum(bytes), 0) from tasks
    where tasks.endpoint_id = task_counts.endpoint_id and tasks.caller = task_counts.caller
      and tasks.state = task_counts.state
  );

  create index tasks_asking on tasks (status_at) where state = 'input-required'`);
