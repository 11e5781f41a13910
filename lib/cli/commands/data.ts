import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import Sqlite from "better-sqlite3";
import { ChainJournal } from "@/lib/localnet/anvil/chain-journal";
import { parseSettings, readEnvironment, type ServerSettings } from "@/lib/server/config/settings";
import { copyDatabase } from "@/lib/server/db/copy-database";
import { type DataLocation, verifyDataFolder } from "@/lib/server/db/data-check";
import { DATA_FILES, lockDataFolder } from "@/lib/server/db/data-folder";
import { type Database, openDatabase } from "@/lib/server/db/database";
import { matchesStoredSecret } from "@/lib/server/db/instances";
import { setMetadata } from "@/lib/server/db/metadata";
import { connectPostgres, openPostgres } from "@/lib/server/db/postgres";
import { parseNetworkOption, resolveDataFolder } from "@/lib/server/networks/choice";
import { escapeControlChars, printJson } from "../output";
import { buildRestoreNotice } from "../restore-notice";

/** The options that select a console's data, the same as for `start`. */
export type DataCommandOptions = { data?: string; network: string; json?: boolean };

const folderOf = ({ network, data }: DataCommandOptions): string =>
  resolveDataFolder(parseNetworkOption(network), data);

async function withDatabase<T>(opening: Promise<Database>, work: (db: Database) => Promise<T>): Promise<T> {
  const db = await opening;
  return work(db).finally(() => db.destroy());
}

/** Copies a consistent snapshot of a file that a running console may be writing. */
async function copyFile(name: string, from: string, to: string): Promise<void> {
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
async function createFolderAtomically(
  target: string,
  fill: (folder: string) => Promise<void>,
): Promise<void> {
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
async function assertDataComplete(
  folder: string,
  options: DataCommandOptions,
  settings: DataLocation["settings"],
) {
  await verifyDataFolder({ folder, settings, local: parseNetworkOption(options.network).kind === "local" });
  if (!settings.DATABASE_URL && !existsSync(join(folder, DATA_FILES.database)))
    throw new Error(`${folder} has no console data. Give the data folder with --data.`);
}

function copyToPostgres(folder: string, url: string, { HERMES_SECRET }: ServerSettings): Promise<number> {
  const target = openPostgres(url).then(({ db }) => db);
  return withDatabase(target, (to) =>
    withDatabase(openDatabase(join(folder, DATA_FILES.database)), async (from) => {
      if (HERMES_SECRET && !(await matchesStoredSecret(from, HERMES_SECRET)))
        throw new Error(
          `HERMES_SECRET does not match this data. Use the secret that it was written with, which by default is in its file "${DATA_FILES.secret}".`,
        );
      return copyDatabase(from, to);
    }),
  );
}

/** A backup is a data folder, whichever database it came from. */
export async function backupCommand(typedTarget: string, options: DataCommandOptions): Promise<void> {
  const settings = parseSettings(readEnvironment());
  const { DATABASE_URL } = settings;
  const [folder, target] = [folderOf(options), resolve(typedTarget)];
  await assertDataComplete(folder, options, settings);
  await createFolderAtomically(target, async (to) => {
    // Copy the chain first: blobs are stored before their pointers, so every copied pointer has its blob.
    for (const name of [DATA_FILES.chain, DATA_FILES.secret]) await copyFile(name, folder, to);
    if (!DATABASE_URL) return copyFile(DATA_FILES.database, folder, to);
    const source = connectPostgres(DATABASE_URL).then(({ db }) => db);
    await withDatabase(source, (from) =>
      withDatabase(openDatabase(join(to, DATA_FILES.database)), (db) => copyDatabase(from, db)),
    );
  });
  if (options.json) printJson({ backup: target });
  else console.log(target);
}

export async function restoreCommand(typedSource: string, options: DataCommandOptions): Promise<void> {
  const settings = parseSettings(readEnvironment());
  const [source, folder] = [resolve(typedSource), folderOf(options)];
  await assertDataComplete(source, options, { HERMES_SECRET: settings.HERMES_SECRET });
  const restoredAt = Date.now();
  let notice = "";
  await createFolderAtomically(folder, async (to) => {
    for (const name of Object.values(DATA_FILES)) await copyFile(name, source, to);
    if (existsSync(join(to, DATA_FILES.chain))) {
      // Clients may have cached blocks that the backup does not have.
      const journal = new ChainJournal(join(to, DATA_FILES.chain));
      journal.write("restoredAt", restoredAt);
      journal.close();
    }
    notice = await withDatabase(openDatabase(join(to, DATA_FILES.database)), async (db) => {
      // This tells runners, on any network, that a queued task may already have run.
      await setMetadata(db, "restoredAt", `${restoredAt}`);
      // Sessions ended since the backup must not come back. Clients sign in again automatically.
      await db.deleteFrom("session_addresses").execute();
      return buildRestoreNotice(db);
    });
    if (!settings.DATABASE_URL) return;
    await copyToPostgres(to, settings.DATABASE_URL, settings);
    rmSync(join(to, DATA_FILES.database));
  });
  console.error(escapeControlChars(notice));
  if (options.json) printJson({ data: folder });
  else console.log(folder);
}

export async function databaseCopyCommand(options: DataCommandOptions): Promise<void> {
  const settings = parseSettings(readEnvironment());
  if (!settings.DATABASE_URL) throw new Error("Set DATABASE_URL to the PostgreSQL to copy into.");
  const folder = folderOf(options);
  await assertDataComplete(folder, options, { HERMES_SECRET: settings.HERMES_SECRET });
  // Lock the folder, because anything that a running console wrote after the copy would be lost.
  const release = lockDataFolder(folder);
  const rows = await copyToPostgres(folder, settings.DATABASE_URL, settings).finally(release);
  if (!settings.HERMES_SECRET)
    console.error(`Set HERMES_SECRET on every instance to what is in ${join(folder, DATA_FILES.secret)}.`);
  if (options.json) printJson({ rows });
  else console.log(`Copied ${rows} rows.`);
}
