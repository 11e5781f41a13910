import Sqlite from "better-sqlite3";
import { Kysely, Migrator, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import { migrations } from "./migrations";
import type { Tables } from "./tables";

export type Database = Kysely<Tables>;

export async function openDatabase(file: string): Promise<Database> {
  const database = new Sqlite(file);
  database.pragma("journal_mode = WAL");
  // The chain's journal is flushed at each block, and a blob must be as durable as the pointer to it.
  database.pragma("synchronous = FULL");
  // Kysely would compile each statement anew.
  const compile = database.prepare.bind(database);
  const statements = new LRUCache<string, Sqlite.Statement>({ max: 500, memoMethod: (sql) => compile(sql) });
  const cached = { prepare: (sql: string) => statements.memo(sql), close: () => database.close() };
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: cached }) });
  const migrator = new Migrator({ db, provider: { getMigrations: async () => migrations } });
  // Kysely runs SQLite's migrations outside a transaction, and a crash must not leave half of one.
  database.exec("begin");
  const { error } = await migrator.migrateToLatest();
  database.exec(error ? "rollback" : "commit");
  if (!error) return db;
  await db.destroy();
  throw new Error(`${file} cannot be opened. A newer release may have written it. ${error}`, {
    cause: error,
  });
}
