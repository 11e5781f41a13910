import type { Database } from "./database";

type MetadataKey = "network" | "secret" | "alive" | "probe" | "restoredAt";

export const readMetadata = async (db: Database, name: MetadataKey): Promise<string | undefined> =>
  (await db.selectFrom("facts").select("value").where("name", "=", name).executeTakeFirst())?.value;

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
