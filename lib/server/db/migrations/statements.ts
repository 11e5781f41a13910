import { type Migration, sql } from "kysely";

/** Builds a migration from SQL statements separated by semicolons. */
export const sqlMigration = (text: string): Migration => ({
  async up(db) {
    for (const statement of text.split(";")) await sql.raw(statement).execute(db);
  },
});
