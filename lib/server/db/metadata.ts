import type { Database } from "./database";
import { preparedQuery } from "./prepared";

type MetadataKey = "network" | "secret" | "alive" | "probe" | "restoredAt";

const selectValue = preparedQuery((db, name: MetadataKey) =>
  db.selectFrom("facts").select("value").where("name", "=", name),
);

export const readMetadata = async (db: Database, name: MetadataKey): Promise<string | undefined> =>
  (await selectValue(db, name))[0]?.value;

export async function setMetadata(db: Database, name: MetadataKey, value: string): Promise<void> {
  await db
    .insertInto("facts")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
    .execute();
}

/** Stores `value` unless `name` already has one, and returns the value that is stored. */
export async function setMetadataOnce(db: Database, name: MetadataKey, value: string) {
  await db
    .insertInto("facts")
    .values({ name, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return readMetadata(db, name);
}
