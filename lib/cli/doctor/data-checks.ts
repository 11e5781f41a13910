import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { FILES, readSecret } from "@/lib/server/data-folder";
import { connectSqlite, type Database, migratorOf } from "@/lib/server/database";
import { readFact } from "@/lib/server/facts";
import { isSecretOf, OTHER_SECRET } from "@/lib/server/instances";
import { migrations } from "@/lib/server/migrations";
import { connectPostgres } from "@/lib/server/postgres";
import type { Settings } from "@/lib/server/settings";
import { advising, Caution } from "./finding";

export function examineFolder(folder: string): string {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(`${nearest}/.`, constants.W_OK);
  } catch {
    throw new Error(`${nearest} is not a folder that this user can write to. Choose another with --data.`);
  }
  return nearest === folder ? folder : `${folder} will be made at the first start.`;
}

/** Opens a SQLite file for reading, if it is there and whole. */
export function openSound(file: string): Sqlite.Database | undefined {
  if (!existsSync(file)) return undefined;
  const database = new Sqlite(file, { readonly: true });
  try {
    const verdict = database.pragma("quick_check", { simple: true });
    if (verdict !== "ok") throw new Error(`${verdict}`);
    return database;
  } catch (cause) {
    database.close();
    return advising(`${file} is damaged. Restore a backup with "hermes-console restore".`)(cause);
  }
}

type Place = { folder: string; settings: Settings; networkId?: string };

/** It writes nothing, and so runs no migration. */
export async function examineDatabase(place: Place): Promise<string> {
  const { DATABASE_URL } = place.settings;
  if (DATABASE_URL) {
    const { db } = await connectPostgres(DATABASE_URL).catch(
      advising("Check that it is running, and its host, user, password and database."),
    );
    return examineTables(db, "PostgreSQL", place).finally(() => db.destroy());
  }
  const file = openSound(join(place.folder, FILES.database));
  if (!file) return "SQLite. It will be made at the first start.";
  return examineTables(connectSqlite(file), "SQLite", place).finally(() => file.close());
}

async function examineTables(
  db: Database,
  kind: string,
  { folder, settings, networkId }: Place,
): Promise<string> {
  const waiting = (await migratorOf(db).getMigrations()).filter(({ executedAt }) => !executedAt);
  if (waiting.length > 0) return `${kind}. The next start will set up its tables.`;
  const { rows } = await sql`select name from kysely_migration`.execute(db);
  if (rows.length > Object.keys(migrations).length)
    throw new Error("A newer release has written it. Upgrade this one.");
  const network = await readFact(db, "network");
  if (network && networkId && network !== networkId)
    throw new Error(`It belongs to the network ${network}. Use that one, or another --data or DATABASE_URL.`);
  if (!(await isSecretOf(db, settings.HERMES_SECRET ?? readSecret(folder) ?? "")))
    throw new Caution(`${OTHER_SECRET} Set HERMES_SECRET to that one.`);
  const stuck = await db
    .selectFrom("blobs")
    .select("root")
    .where("due_at", "is not", null)
    .where("created_at", "<", Date.now() - 600_000)
    .execute();
  if (stuck.length > 0)
    throw new Caution(
      `0G does not serve ${stuck.length} of its uploads yet. Leave a console running to resume them.`,
    );
  return `${kind}, up to date.`;
}
