import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { isSqliteBusy } from "@/lib/client/store/sqlite-file";
import { HermesError } from "@/lib/protocol/errors";

/** Creates the folder for a fleet's key files and state, and locks it. A kill releases the lock. */
export function lockStateFolder(folder: string): () => void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, ".gitignore"), "*\n");
  const lock = new Database(join(folder, "lock"), { timeout: 0 });
  try {
    lock.exec("begin exclusive");
  } catch (cause) {
    lock.close();
    if (!isSqliteBusy(cause)) throw cause;
    const message = `Another "up" is using ${folder}. It applies edits by itself. To run a second fleet, give it a folder of its own.`;
    throw new HermesError("STATE_IN_USE", message, { cause });
  }
  return () => lock.close();
}
