import type { Compilable, CompiledQuery } from "kysely";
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
