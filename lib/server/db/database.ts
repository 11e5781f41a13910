import Sqlite from "better-sqlite3";
import { Kysely, Migrator, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import { migrations } from "./migrations";
import { CANNOT_WRITE_MESSAGE, isWriteFailure } from "./outages";
import type { Tables } from "./tables";

export type Database = Kysely<Tables>;

export const createMigrator = (db: Database): Migrator =>
  new Migrator({ db, provider: { getMigrations: async () => migrations } });

export function connectSqlite(database: Sqlite.Database, onWriteFailure?: () => void): Database {
  // Prepared statements are cached, because Kysely would recompile each one on every use.
  const compile = database.prepare.bind(database);
  const statements = new LRUCache<string, Sqlite.Statement>({ max: 500, memoMethod: (sql) => compile(sql) });
  const cached = {
    // On a full disk SQLite rolls back by itself. A second rollback would fail and hide the real error.
    prepare: (sql: string) =>
      statements.memo(sql === "rollback" && !database.inTransaction ? "select 1" : sql),
    close: () => database.close(),
  };
  return new Kysely<Tables>({
    dialect: new SqliteDialect({ database: cached }),
    log(event) {
      if (event.level === "error" && isWriteFailure(event.error)) onWriteFailure?.();
    },
  });
}

export async function openDatabase(file: string, onWriteFailure?: () => void): Promise<Database> {
  const database = new Sqlite(file);
  database.pragma("journal_mode = WAL");
  // The chain's journal is flushed at each block, and a blob must be as durable as its on-chain pointer.
  database.pragma("synchronous = FULL");
  // Tasks rewrite the same few pages, and a checkpoint copies each only once. The log grows to 16 MiB.
  database.pragma("wal_autocheckpoint = 4000");
  const db = connectSqlite(database, onWriteFailure);
  // Kysely runs SQLite migrations outside a transaction, so a crash could leave one half applied.
  database.exec("begin");
  const { error } = await createMigrator(db).migrateToLatest();
  if (database.inTransaction) database.exec(error ? "rollback" : "commit");
  if (!error) return db;
  await db.destroy();
  const why = isWriteFailure(error) ? CANNOT_WRITE_MESSAGE : "A newer release may have written it.";
  throw new Error(`${file} cannot be opened. ${why} ${error}`, { cause: error });
}
