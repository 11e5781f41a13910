import { sqlMigration } from "./statements";

export const deployment = sqlMigration(`
  alter table blobs add column state text not null default 'kept';
  alter table blobs add column due_at bigint;
  alter table blobs add column used_at bigint not null default 0;
  create index blobs_due on blobs (due_at) where due_at is not null;
  create index blobs_cached on blobs (used_at, size, root) where state = 'cached';

  create table payments (
    payer text not null, nonce integer not null, root text not null, raw text not null,
    primary key (payer, nonce), unique (payer, root)
  );

  create table uploads (
    account text not null, root text not null, size integer not null, at bigint not null,
    primary key (account, root)
  );

  create table rate_limits (key text primary key, points integer not null default 0, expire bigint)`);
