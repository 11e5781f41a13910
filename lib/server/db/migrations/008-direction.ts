import { sqlMigration } from "./statements";

export const direction = sqlMigration(`
  alter table tasks add column direction text not null default 'inbound';
  alter table tasks add column peer text not null default '';
  update tasks set direction = 'outbound', peer = substr(caller, 4), caller = 'agent' where caller like 'to %';

  drop table task_counts;
  create table task_counts (
    endpoint_id text not null, caller text not null, peer text not null, state text not null,
    count integer not null, bytes bigint not null,
    primary key (endpoint_id, caller, peer, state)
  );
  insert into task_counts
    select endpoint_id, caller, peer, state, count(*), sum(bytes) from tasks
    group by endpoint_id, caller, peer, state;

  alter table tasks add column outlasted integer not null default 0;
  update tasks set outlasted = 1 where id in (
    select task_id from task_events where body = '{"type":"detached","why":"window"}'
  );
  create index tasks_outlasted on tasks (endpoint_id, caller, peer, state) where outlasted = 1`);
