import { type Compilable, CompiledQuery } from "kysely";
import type { Database } from "./database";
import { isPostgres } from "./dialect";

/**
 * Builds a query once, for the few that every task runs: building one takes longer than SQLite takes to run it.
 * `build` gets placeholders, so it must only pass its values on to the query, and never look at them.
 */
export function preparedQuery<Values extends (string | number)[], Row>(
  build: (db: Database, ...values: Values) => Compilable<Row>,
): (db: Database, ...values: Values) => Promise<Row[]> {
  const compiled = new Map<boolean, CompiledQuery<Row>>();
  const placeholders = Array.from({ length: build.length - 1 }, (_, index) => `\0value ${index}`);
  return async (db, ...values) => {
    const query = compiled.get(isPostgres(db)) ?? build(db, ...(placeholders as Values)).compile();
    compiled.set(isPostgres(db), query);
    const parameters = query.parameters.map((each) => values[placeholders.indexOf(each as string)] ?? each);
    return (await db.executeQuery<Row>({ ...query, parameters })).rows;
  };
}

/** Longer lists are rare, and are built each time. */
export const MAX_PREPARED_ROWS = 64;

/**
 * The same for a query whose only parameters are a list of values, or of rows with their fields in one order.
 * It is built once for each length.
 */
export function preparedListQuery<Item extends string | object, Row>(
  build: (db: Database, items: Item[]) => Compilable<Row>,
): (db: Database, items: Item[]) => Promise<Row[]> {
  const texts = new Map<string, string>();
  return async (db, items) => {
    const key = `${isPostgres(db)} ${items.length}`;
    const text = texts.get(key) ?? build(db, items).compile().sql;
    if (items.length <= MAX_PREPARED_ROWS) texts.set(key, text);
    const parameters: unknown[] = [];
    for (const item of items) parameters.push(...(typeof item === "string" ? [item] : Object.values(item)));
    return (await db.executeQuery<Row>(CompiledQuery.raw(text, parameters))).rows;
  };
}
