import DataLoader from "dataloader";
import { afterThisTick } from "#tick";
import type { Database } from "./database";
import { MAX_PREPARED_ROWS } from "./prepared";

/**
 * Lets the requests of one turn of the event loop share a query. It runs after the last of them has asked, so
 * nobody gets older data than from a query of their own. The rows are shared too, and must not be changed.
 */
export function batchedRead<Row>(
  select: (db: Database, keys: string[]) => Promise<Row[]>,
  keyOf: (row: Row) => string,
): (db: Database, key: string) => Promise<Row[]> {
  const loaders = new WeakMap<Database, DataLoader<string, Row[]>>();
  async function readAll(db: Database, keys: readonly string[]): Promise<Row[][]> {
    const found = new Map(keys.map((key): [string, Row[]] => [key, []]));
    for (const row of await select(db, [...found.keys()])) found.get(keyOf(row))?.push(row);
    return keys.map((key) => found.get(key) ?? []);
  }
  const options = { cache: false, maxBatchSize: MAX_PREPARED_ROWS, batchScheduleFn: afterThisTick };
  return (db, key) => {
    const loader = loaders.get(db) ?? new DataLoader((keys) => readAll(db, keys), options);
    loaders.set(db, loader);
    return loader.load(key);
  };
}
