import { existsSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { defineError } from "@/lib/protocol/errors";

const BUSY_TIMEOUT_MS = 10_000;

class DamagedFileError extends defineError("DamagedFileError", "DAMAGED_FILE") {}

const codeOf = (error: unknown): string => (error instanceof Database.SqliteError ? error.code : "");

export const isSqliteBusy = (error: unknown): boolean => codeOf(error).startsWith("SQLITE_BUSY");

export const isSqliteCorrupt = (error: unknown): boolean =>
  error instanceof DamagedFileError || /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));

const SCHEMA = `
  pragma journal_mode = wal; pragma synchronous = full; pragma journal_size_limit = ${8 * 2 ** 20};
  create table if not exists notes (shelf text, id text, sealed text not null, primary key (shelf, id));`;

function initOrClose(db: Database.Database, setUp: () => void): Database.Database {
  try {
    setUp();
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** Opens a file with an exclusive lock, which a kill releases, and checks its integrity. */
export function openExclusiveFile(file: string): Database.Database {
  // SQLite would treat an empty file as a new database, and delete its write-ahead log.
  if (existsSync(file) && statSync(file).size === 0) throw new DamagedFileError("the file is empty");
  const db = new Database(file, { timeout: 0 });
  return initOrClose(db, () => {
    db.exec(`pragma locking_mode = exclusive; ${SCHEMA}`);
    const isTruncated = statSync(file).size % Number(db.pragma("page_size", { simple: true })) !== 0;
    if (isTruncated || db.pragma("quick_check", { simple: true }) !== "ok")
      throw new DamagedFileError("part of the file is missing or wrong");
  });
}

export function openSharedFile(file: string): Database.Database {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
    const db = new Database(file, { timeout: BUSY_TIMEOUT_MS });
    try {
      return initOrClose(db, () =>
        db.exec(`${SCHEMA} create table if not exists locks (name text primary key, holder text not null);`),
      );
    } catch (error) {
      // SQLite does not wait when two processes switch a new file to WAL at the same moment.
      if (!isSqliteBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

export const openMemoryDatabase = (): Database.Database => new Database(":memory:").exec(SCHEMA);
