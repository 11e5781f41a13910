import Sqlite from "better-sqlite3";
import { Kysely, Migrator, SqliteDialect } from "kysely";
import type { Address } from "viem";
import { migrations } from "./migrations";

/** Times are milliseconds since 1970. */
type Tables = {
  blobs: { root: string; size: number; created_at: number; bytes: Uint8Array };
  sign_in_nonces: { nonce: string; expires_at: number };
  session_addresses: { session: string; address: Address; expires_at: number };
  agent_settings: { name: string; revision: number; nonce: string; ciphertext: string };
};

export type Database = Kysely<Tables>;

export async function openDatabase(file: string): Promise<Database> {
  const database = new Sqlite(file);
  database.pragma("journal_mode = WAL");
  // The chain's journal is flushed at each block, and a blob must be as durable as the pointer to it.
  database.pragma("synchronous = FULL");
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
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
