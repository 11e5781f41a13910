// What `backup`, `restore` and `database copy` share.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { copyDatabase } from "@/lib/server/db/copy-database";
import { type DataLocation, verifyDataFolder } from "@/lib/server/db/data-check";
import { DATA_FILES } from "@/lib/server/db/data-folder";
import { type Database, openDatabase } from "@/lib/server/db/database";
import { matchesStoredSecret } from "@/lib/server/db/instances";
import { openPostgres } from "@/lib/server/db/postgres";
import { parseNetworkOption, resolveDataFolder } from "@/lib/server/networks/choice";

/** The options that select a console's data, the same as for `start`. */
export type DataCommandOptions = { data?: string; network: string; json?: boolean };

export const resolveFolder = ({ network, data }: DataCommandOptions): string =>
  resolveDataFolder(parseNetworkOption(network), data);

export async function withDatabase<T>(opening: Promise<Database>, work: (db: Database) => Promise<T>) {
  const db = await opening;
  return work(db).finally(() => db.destroy());
}

/** Copies a consistent snapshot of a file that a running console may be writing. */
export async function copyDataFile(name: string, from: string, to: string): Promise<void> {
  const [source, target] = [join(from, name), join(to, name)];
  if (!existsSync(source)) return;
  if (name === DATA_FILES.secret) return copyFileSync(source, target);
  const database = new Sqlite(source, { fileMustExist: true });
  try {
    database.prepare("vacuum into ?").run(target);
  } catch (cause) {
    throw new Error(`${source} cannot be copied: ${(cause as Error).message}.`, { cause });
  } finally {
    database.close();
  }
}

/** Fills a temporary folder beside `target`, and renames it only once it is complete. */
export async function createFolderAtomically(target: string, fill: (folder: string) => Promise<void>) {
  if (existsSync(target) && readdirSync(target).length > 0)
    throw new Error(`${target} is not empty, and is never overwritten. Choose another folder.`);
  mkdirSync(dirname(target), { recursive: true });
  const partial = mkdtempSync(`${target}.partial-`);
  try {
    await fill(partial);
    renameSync(partial, target);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** Rejects missing or damaged data, because a partial copy could be mistaken for a complete one. */
export async function assertDataComplete(
  folder: string,
  options: DataCommandOptions,
  settings: DataLocation["settings"],
) {
  await verifyDataFolder({ folder, settings, local: parseNetworkOption(options.network).kind === "local" });
  if (!settings.DATABASE_URL && !existsSync(join(folder, DATA_FILES.database)))
    throw new Error(`${folder} has no console data. Give the data folder with --data.`);
}

export function copyToPostgres(folder: string, url: string, secret: string | undefined): Promise<number> {
  const target = openPostgres(url).then(({ db }) => db);
  return withDatabase(target, (to) =>
    withDatabase(openDatabase(join(folder, DATA_FILES.database)), async (from) => {
      if (secret && !(await matchesStoredSecret(from, secret)))
        throw new Error(
          `HERMES_SECRET does not match this data. Use the secret that it was written with, which by default is in its file "${DATA_FILES.secret}".`,
        );
      return copyDatabase(from, to);
    }),
  );
}
