import type { Database } from "./database";

type Fact = "network" | "secret" | "alive" | "probe" | "restoredAt";

export const readFact = async (db: Database, name: Fact): Promise<string | undefined> =>
  (await db.selectFrom("facts").select("value").where("name", "=", name).executeTakeFirst())?.value;

export async function setFact(db: Database, name: Fact, value: string): Promise<void> {
  await db
    .insertInto("facts")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
    .execute();
}

/** Stores `value` unless `name` already has one, and returns the value that is stored. */
export async function settleFact(db: Database, name: Fact, value: string): Promise<string | undefined> {
  await db
    .insertInto("facts")
    .values({ name, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return readFact(db, name);
}
