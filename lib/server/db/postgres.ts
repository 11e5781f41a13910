import { Kysely, PostgresDialect, sql } from "kysely";
import pg from "pg";
import { createMigrator, type Database } from "./database";
import type { Tables } from "./tables";

export type PostgresConnection = { db: Database; pool: pg.Pool };

// 64-bit values are parsed as numbers, as on SQLite. Times and counts stay far below 2^53.
const types = new pg.TypeOverrides();
for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);

/** Connects without migrating. The pool reconnects after a restart of PostgreSQL. */
export async function connectPostgres(connectionString: string): Promise<PostgresConnection> {
  const pool = new pg.Pool({
    connectionString,
    types,
    application_name: "hermes-console",
    keepAlive: true,
    connectionTimeoutMillis: 10_000,
    // A frozen instance must not keep its rows locked.
    idle_in_transaction_session_timeout: 30_000,
  });
  // A lost connection fails its query and is replaced. Without a listener it would also crash the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  try {
    await sql`select 1`.execute(db);
  } catch (cause) {
    await db.destroy();
    const { message, code } = cause as NodeJS.ErrnoException;
    throw new Error(`The PostgreSQL in DATABASE_URL cannot be used: ${message || code}.`, { cause });
  }
  return { db, pool };
}

/** Connects and migrates. Kysely's migration lock serializes instances that start together. */
export async function openPostgres(connectionString: string): Promise<PostgresConnection> {
  const postgres = await connectPostgres(connectionString);
  const { error } = await createMigrator(postgres.db).migrateToLatest();
  if (!error) return postgres;
  await postgres.db.destroy();
  throw new Error(
    `The PostgreSQL in DATABASE_URL cannot be set up. Its user must be able to create tables, and a newer release may have written it. ${error}`,
    { cause: error },
  );
}
