import type { Database } from "./database";

/** What the database has under `name`. The first value that it is given stays. */
export async function settleFact(db: Database, name: string, value: string): Promise<string> {
  await db
    .insertInto("facts")
    .values({ name, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await db.selectFrom("facts").select("value").where("name", "=", name).executeTakeFirstOrThrow())
    .value;
}
