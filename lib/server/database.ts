import Sqlite from "better-sqlite3";
import { Kysely, Migrator, PostgresAdapter, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import { migrations } from "./migrations";
import type { Tables } from "./tables";

export type Database = Kysely<Tables>;

/** Other instances may be using it at the same time. */
export const isShared = (db: Database): boolean => db.getExecutor().adapter instanceof PostgresAdapter;

export const migratorOf = (db: Database): Migrator =>
  new Migrator({ db, provider: { getMigrations: async () => migrations } });

export function connectSqlite(database: Sqlite.Database): Database {
  // Kysely would compile each statement anew.
  const compile = database.prepare.bind(database);
  const statements = new LRUCache<string, Sqlite.Statement>({ max: 500, memoMethod: (sql) => compile(sql) });
  const cached = { prepare: (sql: string) => statements.memo(sql), close: () => database.close() };
  return new Kysely<Tables>({ dialect: new SqliteDialect({ database: cached }) });
}

export async function openDatabase(file: string): Promise<Database> {
  const database = new Sqlite(file);
  database.pragma("journal_mode = WAL");
  // The chain's journal is flushed at each block, and a blob must be as durable as the pointer to it.
  database.pragma("synchronous = FULL");
  const db = connectSqlite(database);
  // Kysely runs SQLite's migrations outside a transaction, and a crash must not leave half of one.
  database.exec("begin");
  const { error } = await migratorOf(db).migrateToLatest();
  database.exec(error ? "rollback" : "commit");
  if (!error) return db;
  await db.destroy();
  throw new Error(`${file} cannot be opened. A newer release may have written it. ${error}`, {
    cause: error,
  });
}
