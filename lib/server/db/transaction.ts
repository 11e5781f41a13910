import { sql } from "kysely";
import { NO_DELAY, withRetry } from "@/lib/network/retry";
import type { Database } from "./database";
import { isPostgres } from "./dialect";

const DEADLOCK_CODE = "40P01";
const MAX_DEADLOCK_RETRIES = 10;

/**
 * Runs `work` in a transaction. PostgreSQL ends a deadlock by rolling one side back, and that side is run
 * again, so `work` must have no side effects outside the database.
 *
 * With `sync: false`, SQLite commits without waiting for the disk. That survives a crash, but not a power cut.
 */
export function inTransaction<T>(
  db: Database,
  work: (transaction: Database) => Promise<T>,
  { sync = true } = {},
): Promise<T> {
  if (isPostgres(db))
    return withRetry(() => db.transaction().execute(work), {
      backoff: NO_DELAY,
      retryCount: MAX_DEADLOCK_RETRIES,
      shouldRetry: (error) => (error as NodeJS.ErrnoException).code === DEADLOCK_CODE,
    });
  if (sync) return db.transaction().execute(work);
  // Holding the only connection keeps every other write out until the setting is back.
  return db.connection().execute(async (connection) => {
    await sql`pragma synchronous = normal`.execute(connection);
    try {
      return await connection.transaction().execute(work);
    } finally {
      await sql`pragma synchronous = full`.execute(connection);
    }
  });
}
