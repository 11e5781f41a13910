import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import envPaths from "env-paths";
import writeFileAtomic from "write-file-atomic";

/** The files that a data folder needs. Everything else in it can be rebuilt. */
export const DATA_FILES = { chain: "chain.sqlite", database: "console.sqlite", secret: "secret" };

export const defaultDataFolder = (): string => envPaths("hermes-console", { suffix: "" }).data;

/**
 * Locks the folder for this process and returns the unlock function. It uses a SQLite lock, which the
 * operating system releases even if the process is killed.
 */
export function lockDataFolder(folder: string): () => void {
  let lock: Database.Database | undefined;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    lock = new Database(join(folder, "lock"), { timeout: 0 });
    lock.exec("pragma journal_mode = off; begin exclusive");
  } catch (cause) {
    lock?.close();
    throw new Error(
      cause instanceof Database.SqliteError && cause.code === "SQLITE_BUSY"
        ? `Another console is using the data folder ${folder}. Stop it, or choose another folder with --data.`
        : `${folder} cannot be used as the data folder: ${cause instanceof Error ? cause.message : cause}`,
      { cause },
    );
  }
  return () => lock.close();
}

export function readSecret(folder: string): string | undefined {
  const file = join(folder, DATA_FILES.secret);
  return existsSync(file) ? readFileSync(file, "utf8").trim() : undefined;
}

export function loadOrCreateSecret(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const saved = readSecret(folder);
  const secret = saved ?? randomBytes(32).toString("hex");
  if (!saved) writeFileAtomic.sync(join(folder, DATA_FILES.secret), secret, { mode: 0o600 });
  return secret;
}
