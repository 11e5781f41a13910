import { sqlMigration } from "./statements";

/** Gives every job table the lease that `calls` has. A lease needs its holder's id to be renewed safely. */
export const leases = sqlMigration(`
  alter table webhooks add column lease text not null default '';

  alter table notices add column lease text not null default '';
  alter table notices add column busy_until bigint not null default 0;

  alter table blobs add column lease text not null default '';
  alter table blobs add column busy_until bigint not null default 0;
  alter table blobs add column checks integer not null default 0`);
