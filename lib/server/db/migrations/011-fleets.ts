import { sqlMigration } from "./statements";

export const fleets = sqlMigration("alter table endpoints add column paused integer not null default 0");
