import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { formatError } from "@/lib/network/errors";
import type { ServerSettings } from "../config/settings";
import { DATA_FILES, readSecret } from "./data-folder";
import { connectSqlite, type Database } from "./database";
import { matchesStoredSecret } from "./instances";
import { readMetadata } from "./metadata";
import { connectPostgres } from "./postgres";

export type DataLocation = {
  folder: string;
  /** The console runs the local network, whose chain is stored in the folder. */
  local: boolean;
  settings: Pick<ServerSettings, "DATABASE_URL" | "HERMES_SECRET">;
};

const RECOVERY_ADVICE =
  'Put back a whole copy of it, or restore a backup into a new folder with "hermes-console restore". To start afresh, name an empty folder with --data.';

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

const damagedFileError = (file: string, problem: string): Error =>
  new Error(`${file} is damaged: ${problem}. ${RECOVERY_ADVICE}`);

/**
 * Rejects if a file in the data folder is missing, empty or damaged, naming the file and the remedy. A file
 * may be missing only in a folder that has never held a console's data. The check changes nothing.
 */
export async function verifyDataFolder(location: DataLocation): Promise<void> {
  const { folder, settings } = location;
  const db = settings.DATABASE_URL
    ? (await connectPostgres(settings.DATABASE_URL)).db
    : openSqliteDatabase(folder);
  try {
    const inUse = db && (await hasNetwork(db)) ? db : undefined;
    if (!inUse) assertNeverUsed(location);
    if (location.local) await checkChain(folder, inUse);
    if (!settings.HERMES_SECRET) await checkSecret(folder, inUse);
  } finally {
    await db?.destroy();
  }
}

/** Opens a SQLite file read-only, or returns undefined if it is missing. Throws if it is damaged. */
function openVerified(file: string): Sqlite.Database | undefined {
  if (!existsSync(file)) return undefined;
  // SQLite would treat an empty file as a new database, and delete its write-ahead log.
  if (sizeOf(file) === 0) throw damagedFileError(file, "it is empty");
  let database: Sqlite.Database | undefined;
  try {
    database = new Sqlite(file, { readonly: true });
    const result = database.pragma("quick_check(1)", { simple: true });
    if (result !== "ok") throw new Error("some of its pages are corrupt");
    // SQLite pads a truncated last page with zeros. Only a write-ahead log could hold the missing bytes.
    const pageSize = Number(database.pragma("page_size", { simple: true }));
    if (sizeOf(file) % pageSize !== 0 && sizeOf(`${file}-wal`) === 0) throw new Error("it is cut short");
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof Sqlite.SqliteError && !/^SQLITE_(CORRUPT|NOTADB)/.test(error.code))
      throw new Error(
        `${file} cannot be opened: ${error.message}. Check that its disk has room, and that this user can write to it and its folder.`,
      );
    throw damagedFileError(file, formatError(error));
  }
}

function openSqliteDatabase(folder: string): Database | undefined {
  const database = openVerified(join(folder, DATA_FILES.database));
  return database && connectSqlite(database);
}

/** The first start records the network before it creates the secret or the demo agents. */
async function hasNetwork(db: Database): Promise<boolean> {
  const tables = await db.introspection.getTables();
  return tables.some(({ name }) => name === "facts") && (await readMetadata(db, "network")) !== undefined;
}

/** An empty database is valid only if the rest of the folder is unused too. */
function assertNeverUsed({ folder, local, settings }: DataLocation): void {
  const anyOf = (...names: string[]) => names.some((name) => existsSync(join(folder, name)));
  const file = join(folder, DATA_FILES.database);
  if (settings.DATABASE_URL) {
    if (local && anyOf(DEMO_FOLDER))
      throw new Error(
        `The database in DATABASE_URL is empty, but ${folder} has a console's data. Correct DATABASE_URL, or fill that database with "hermes-console database copy".`,
      );
  } else if (existsSync(file)) {
    if (anyOf(DATA_FILES.secret, DEMO_FOLDER))
      throw damagedFileError(file, "it has none of this console's data");
  } else if (anyOf(DATA_FILES.secret, DEMO_FOLDER, DATA_FILES.chain, `${DATA_FILES.database}-wal`)) {
    throw new Error(
      `${file} is missing, though the folder has the rest of a console's data. If the data is in PostgreSQL, set DATABASE_URL. If not: ${RECOVERY_ADVICE}`,
    );
  }
}

const DEMO_FOLDER = "demo";

async function checkChain(folder: string, db: Database | undefined): Promise<void> {
  const file = join(folder, DATA_FILES.chain);
  const journal = openVerified(file);
  try {
    // Only the local network stores blobs as "kept", so such a blob shows that a local chain existed.
    const kept = db?.selectFrom("blobs").select("root").where("state", "=", "kept");
    const localBlobs = await kept?.limit(1).execute();
    const hadChain = [DEMO_FOLDER, `${DATA_FILES.chain}-wal`].some((name) => existsSync(join(folder, name)));
    if (!journal && (localBlobs?.length || hadChain))
      throw new Error(
        `${file} is missing, though the rest of the local network's data is there. ${RECOVERY_ADVICE}`,
      );
    if (journal && localBlobs?.length && !hasBlocks(journal))
      throw damagedFileError(file, "it has none of the chain's blocks");
  } finally {
    journal?.close();
  }
}

const hasBlocks = (journal: Sqlite.Database): boolean =>
  journal.prepare("select 1 from sqlite_master where name = 'entries'").get() !== undefined &&
  journal.prepare("select 1 from entries limit 1").get() !== undefined;

/** A different but well-formed secret passes: the operator chose it, and `start` and `doctor` warn. */
async function checkSecret(folder: string, db: Database | undefined): Promise<void> {
  const secret = readSecret(folder);
  if (secret !== undefined && /^[0-9a-f]{64}$/i.test(secret)) return;
  const recorded = db && (await readMetadata(db, "secret")) !== undefined;
  if (secret === undefined && !recorded) return;
  if (secret && recorded && (await matchesStoredSecret(db, secret))) return;
  const problem = secret === undefined ? "is missing" : "is damaged: it should hold 64 hex digits";
  throw new Error(
    `${join(folder, DATA_FILES.secret)} ${problem}. Put it back from a backup, or set HERMES_SECRET to the secret that the data was written under. If that is lost, write 64 new hex digits to the file: sessions then end, and the stored tokens of webhooks, peers and chats must be entered again.`,
  );
}
