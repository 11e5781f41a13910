import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import Sqlite from "better-sqlite3";
import { Journal } from "@/lib/localnet/journal";
import { copyDatabase } from "@/lib/server/copy-database";
import { checkData, type DataPlace } from "@/lib/server/data-check";
import { FILES, holdDataFolder } from "@/lib/server/data-folder";
import { type Database, openDatabase } from "@/lib/server/database";
import { setFact } from "@/lib/server/facts";
import { isSecretOf } from "@/lib/server/instances";
import { chooseNetwork, dataFolderOf } from "@/lib/server/networks/choice";
import { connectPostgres, openPostgres } from "@/lib/server/postgres";
import { parseSettings, readEnvironment, type Settings } from "@/lib/server/settings";
import { printable, printJson } from "./output";
import { restoreNotice } from "./restore-notice";

/** The options that select a console's data, the same as for `start`. */
export type DataOptions = { data?: string; network: string; json?: boolean };

const folderOf = ({ network, data }: DataOptions): string => dataFolderOf(chooseNetwork(network), data);

async function using<T>(opening: Promise<Database>, work: (db: Database) => Promise<T>): Promise<T> {
  const db = await opening;
  return work(db).finally(() => db.destroy());
}

/** Copies a consistent snapshot of a file that a running console may be writing. */
async function copyFile(name: string, from: string, to: string): Promise<void> {
  const [source, target] = [join(from, name), join(to, name)];
  if (!existsSync(source)) return;
  if (name === FILES.secret) return copyFileSync(source, target);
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
async function makeFolder(target: string, fill: (folder: string) => Promise<void>): Promise<void> {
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
async function requireData(folder: string, options: DataOptions, settings: DataPlace["settings"]) {
  await checkData({ folder, settings, local: chooseNetwork(options.network).kind === "local" });
  if (!settings.DATABASE_URL && !existsSync(join(folder, FILES.database)))
    throw new Error(`${folder} has no console data. Give the data folder with --data.`);
}

function copyToPostgres(folder: string, url: string, { HERMES_SECRET }: Settings): Promise<number> {
  const target = openPostgres(url).then(({ db }) => db);
  return using(target, (to) =>
    using(openDatabase(join(folder, FILES.database)), async (from) => {
      if (HERMES_SECRET && !(await isSecretOf(from, HERMES_SECRET)))
        throw new Error(
          `HERMES_SECRET does not match this data. Use the secret that it was written with, which by default is in its file "${FILES.secret}".`,
        );
      return copyDatabase(from, to);
    }),
  );
}

/** A backup is a data folder, whichever database it came from. */
export async function backup(typedTarget: string, options: DataOptions): Promise<void> {
  const settings = parseSettings(readEnvironment());
  const { DATABASE_URL } = settings;
  const [folder, target] = [folderOf(options), resolve(typedTarget)];
  await requireData(folder, options, settings);
  await makeFolder(target, async (to) => {
    // Copy the chain first: blobs are stored before their pointers, so every copied pointer has its blob.
    for (const name of [FILES.chain, FILES.secret]) await copyFile(name, folder, to);
    if (!DATABASE_URL) return copyFile(FILES.database, folder, to);
    const source = connectPostgres(DATABASE_URL).then(({ db }) => db);
    await using(source, (from) =>
      using(openDatabase(join(to, FILES.database)), (db) => copyDatabase(from, db)),
    );
  });
  if (options.json) printJson({ backup: target });
  else console.log(target);
}

export async function restore(typedSource: string, options: DataOptions): Promise<void> {
  const settings = parseSettings(readEnvironment());
  const [source, folder] = [resolve(typedSource), folderOf(options)];
  await requireData(source, options, { HERMES_SECRET: settings.HERMES_SECRET });
  const restoredAt = Date.now();
  let notice = "";
  await makeFolder(folder, async (to) => {
    for (const name of Object.values(FILES)) await copyFile(name, source, to);
    if (existsSync(join(to, FILES.chain))) {
      // Clients may have cached blocks that the backup does not have.
      const journal = new Journal(join(to, FILES.chain));
      journal.write("restoredAt", restoredAt);
      journal.close();
    }
    notice = await using(openDatabase(join(to, FILES.database)), async (db) => {
      // This tells runners, on any network, that a queued task may already have run.
      await setFact(db, "restoredAt", `${restoredAt}`);
      // Sessions ended since the backup must not come back. Clients sign in again automatically.
      await db.deleteFrom("session_addresses").execute();
      return restoreNotice(db);
    });
    if (!settings.DATABASE_URL) return;
    await copyToPostgres(to, settings.DATABASE_URL, settings);
    rmSync(join(to, FILES.database));
  });
  console.error(printable(notice));
  if (options.json) printJson({ data: folder });
  else console.log(folder);
}

export async function copy(options: DataOptions): Promise<void> {
  const settings = parseSettings(readEnvironment());
  if (!settings.DATABASE_URL) throw new Error("Set DATABASE_URL to the PostgreSQL to copy into.");
  const folder = folderOf(options);
  await requireData(folder, options, { HERMES_SECRET: settings.HERMES_SECRET });
  // Lock the folder, because anything that a running console wrote after the copy would be lost.
  const release = holdDataFolder(folder);
  const rows = await copyToPostgres(folder, settings.DATABASE_URL, settings).finally(release);
  if (!settings.HERMES_SECRET)
    console.error(`Set HERMES_SECRET on every instance to what is in ${join(folder, FILES.secret)}.`);
  if (options.json) printJson({ rows });
  else console.log(`Copied ${rows} rows.`);
}
