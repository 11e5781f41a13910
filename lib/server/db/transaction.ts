import { sql } from "kysely";
import type { Database } from "./database";
import { isPostgres } from "./dialect";

/** Without `sync`, SQLite commits without waiting for the disk. That survives a crash, but not a power cut. */
export function inTransaction(
  db: Database,
  { sync }: { sync: boolean },
  work: (transaction: Database) => Promise<void>,
): Promise<void> {
  if (sync || isPostgres(db)) return db.transaction().execute(work);
  // Holding the only connection keeps every other write out until the setting is back.
  return db.connection().execute(async (connection) => {
    await sql`pragma synchronous = normal`.execute(connection);
    try {
      await connection.transaction().execute(work);
    } finally {
      await sql`pragma synchronous = full`.execute(connection);
    }
  });
}
