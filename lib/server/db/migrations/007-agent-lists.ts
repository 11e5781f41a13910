import { sqlMigration } from "./statements";

export const agentLists = sqlMigration(`
  create table agent_lists (
    id text primary key, revision integer not null, filed_for text not null, sealed text
  );

  create index agent_lists_filed_for on agent_lists (filed_for)`);
