import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { isSqliteBusy } from "@/lib/client/store/sqlite-file";

/** Creates the folder for a fleet's key files and state, and locks it. Returns `undefined` if another has the lock. */
export function lockStateFolder(folder: string): (() => void) | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, ".gitignore"), "*\n");
  const lock = new Database(join(folder, "lock"), { timeout: 0 });
  try {
    lock.exec("begin exclusive");
  } catch (cause) {
    lock.close();
    if (!isSqliteBusy(cause)) throw cause;
    return undefined;
  }
  return () => lock.close();
}
