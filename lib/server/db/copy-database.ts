import { sql } from "kysely";
import type { Database } from "./database";
import { isPostgres } from "./dialect";
import { PRIMARY_KEYS, type Tables } from "./tables";

const TABLES = Object.keys(PRIMARY_KEYS) as (keyof Tables)[];

/** Pages are small because one row can hold 4 MiB. */
const ROWS_PER_PAGE = 50;

type Row = Record<string, unknown>;

/** Atomically copies a consistent snapshot of `from` into an empty database. Returns the row count. */
export function copyDatabase(from: Database, to: Database): Promise<number> {
  const snapshot = isPostgres(from)
    ? from.transaction().setIsolationLevel("repeatable read")
    : from.transaction();
  return snapshot.execute((source) =>
    to.transaction().execute(async (target) => {
      let rows = 0;
      for (const table of TABLES) {
        if ((await readPage(target, table)).length > 0)
          throw new Error("The database in DATABASE_URL already has a console's data. Use an empty one.");
        rows += await copyTable(source, target, table);
      }
      return rows;
    }),
  );
}

async function copyTable(source: Database, target: Database, table: keyof Tables): Promise<number> {
  let rows = 0;
  let page = await readPage(source, table);
  while (page.length > 0) {
    await target.insertInto(table).values(page).execute();
    rows += page.length;
    page = await readPage(source, table, page.at(-1));
  }
  return rows;
}

async function readPage(db: Database, table: keyof Tables, after?: Row): Promise<Row[]> {
  const columns: string[] = PRIMARY_KEYS[table];
  const key = sql.join(columns.map((column) => sql.ref(column)));
  const rest = after ? sql`where (${key}) > (${sql.join(columns.map((column) => after[column]))})` : sql``;
  const query = sql<Row>`select * from ${sql.table(table)} ${rest} order by ${key} limit ${ROWS_PER_PAGE}`;
  return (await query.execute(db)).rows;
}
