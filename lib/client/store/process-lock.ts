import { createHash, randomUUID } from "node:crypto";
import { rmSync } from "node:fs";

import Database from "better-sqlite3";
import { sleep } from "@/lib/network/retry";
import { isSqliteBusy } from "./sqlite-file";

const POLL_MS = 25;

/** Locks an empty file with an exclusive transaction. Unlike a row, it is released if the process dies. */
function lockFile(file: string): Database.Database {
  const db = new Database(file, { timeout: 0 });
  try {
    return db.exec("pragma journal_mode = memory; begin exclusive");
  } catch (error) {
    db.close();
    throw error;
  }
}

function isAlive(file: string): boolean {
  try {
    lockFile(file).close();
  } catch (error) {
    if (isSqliteBusy(error)) return true;
    throw error;
  }
  rmSync(file, { force: true });
  return false;
}

/**
 * Acquires a named lock among the processes that share `db`, and returns the function that releases it. The
 * lock is a row that names its holder, which proves that it is alive by keeping a file locked.
 */
export async function acquireLock(db: Database.Database, lock: string): Promise<() => void> {
  const name = createHash("sha256").update(lock).digest("hex");
  const fileOf = (holder: string) => `${db.name}.${holder}.lock`;
  const remove = db.prepare("delete from locks where name = ? and holder = ?");
  const holderOf = db.prepare<[string], string>("select holder from locks where name = ?").pluck();
  const ownId = randomUUID();
  for (;;) {
    const holder = holderOf.get(name);
    if (holder && isAlive(fileOf(holder))) {
      await sleep(POLL_MS);
      continue;
    }
    if (holder) remove.run(name, holder);
    const lockedFile = lockFile(fileOf(ownId));
    const unlock = () => {
      lockedFile.close();
      rmSync(fileOf(ownId), { force: true });
    };
    let acquired = false;
    try {
      acquired = db.prepare("insert or ignore into locks values (?, ?)").run(name, ownId).changes > 0;
    } finally {
      if (!acquired) unlock();
    }
    if (!acquired) continue;
    return () => {
      try {
        remove.run(name, ownId);
      } catch {
        // On a full disk the row stays. The next process finds the holder's file unlocked, and removes it.
      }
      unlock();
    };
  }
}
