import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { checkRunnerState } from "@/lib/runner/state/check-state";
import { type DataLocation, verifyDataFolder } from "@/lib/server/db/data-check";
import { DATA_FILES, readSecret } from "@/lib/server/db/data-folder";
import { connectSqlite, createMigrator, type Database } from "@/lib/server/db/database";
import { matchesStoredSecret, SECRET_CHANGED_WARNING } from "@/lib/server/db/instances";
import { readMetadata } from "@/lib/server/db/metadata";
import { connectPostgres } from "@/lib/server/db/postgres";
import { assertDiskHasRoom } from "@/lib/server/db/write-check";
import { CheckWarningError, rethrowWithAdvice } from "./report";

export async function checkDataFolder(folder: string): Promise<string> {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(`${nearest}/.`, constants.W_OK);
  } catch {
    throw new Error(`${nearest} is not a folder that this user can write to. Choose another with --data.`);
  }
  await assertDiskHasRoom(nearest);
  return nearest === folder ? folder : `${folder} will be made at the first start.`;
}

export async function checkRunnerFolder(key: string, folder = `${key}.runner`): Promise<string> {
  if (!existsSync(folder)) return `There is no runner state at ${folder} yet.`;
  const problems = await checkRunnerState(folder);
  if (problems.length === 0) return `${folder} is intact.`;
  const text = problems.map(({ problem }) => problem).join(" ");
  throw problems.some(({ fatal }) => fatal) ? new Error(text) : new CheckWarningError(text);
}

type DatabaseTarget = DataLocation & { networkId?: string };

/** Read-only, so it runs no migrations. */
export async function checkDatabase(target: DatabaseTarget): Promise<string> {
  const { DATABASE_URL } = target.settings;
  if (DATABASE_URL) {
    const { db } = await connectPostgres(DATABASE_URL).catch(
      rethrowWithAdvice("Check that it is running, and its host, user, password and database."),
    );
    return verifyDataFolder(target)
      .then(() => checkTables(db, "PostgreSQL", target))
      .finally(() => db.destroy());
  }
  await verifyDataFolder(target);
  const path = join(target.folder, DATA_FILES.database);
  if (!existsSync(path)) return "SQLite. It will be made at the first start.";
  const file = new Sqlite(path, { readonly: true });
  return checkTables(connectSqlite(file), "SQLite", target).finally(() => file.close());
}

async function checkTables(
  db: Database,
  kind: string,
  { folder, settings, networkId }: DatabaseTarget,
): Promise<string> {
  const known = await createMigrator(db).getMigrations();
  if (known.some(({ executedAt }) => !executedAt)) return `${kind}. The next start will set up its tables.`;
  const { rows } = await sql`select name from kysely_migration`.execute(db);
  if (rows.length > known.length)
    throw new Error("A newer release wrote this database. Upgrade hermes-console.");
  const network = await readMetadata(db, "network");
  if (network && networkId && network !== networkId)
    throw new Error(`It belongs to the network ${network}. Use that one, or another --data or DATABASE_URL.`);
  if (!(await matchesStoredSecret(db, settings.HERMES_SECRET ?? readSecret(folder) ?? "")))
    throw new CheckWarningError(`${SECRET_CHANGED_WARNING} Set HERMES_SECRET to that one.`);
  const stuck = await db
    .selectFrom("blobs")
    .select("root")
    .where("due_at", "is not", null)
    .where("created_at", "<", Date.now() - 600_000)
    .execute();
  if (stuck.length > 0)
    throw new CheckWarningError(
      `0G does not serve ${stuck.length} of its uploads yet. Leave a console running to resume them.`,
    );
  return `${kind}, up to date.`;
}
