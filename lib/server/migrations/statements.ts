import { type Migration, sql } from "kysely";

/** A migration that is SQL statements with semicolons between them. */
export const statements = (text: string): Migration => ({
  async up(db) {
    for (const statement of text.split(";")) await sql.raw(statement).execute(db);
  },
});
