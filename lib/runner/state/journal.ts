import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import type Database from "better-sqlite3";
import type { Identity } from "@/lib/client/agent";
import { isSqliteBusy, isSqliteCorrupt, openExclusiveFile } from "@/lib/client/store/sqlite-file";
import { SqliteStore } from "@/lib/client/store/sqlite-store";
import { formatError } from "@/lib/network/errors";
import { HermesError } from "@/lib/protocol/errors";
import { JOURNAL_LIMITS } from "./collections";
import { DAMAGED_SUFFIX, importRestoredJournals, importSpoolFiles } from "./migrate-state";

/** Opens the runner's crash-recovery store. Only one process can have it open. */
export function openJournal(
  folder: string,
  networkId: string,
  identity: Identity,
  onNotice: (text: string) => void = () => {},
): SqliteStore {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, `${networkId}.sqlite`);
  const journal = new SqliteStore(openOrSetAside(file, onNotice) ?? openExclusiveFile(file), identity, {
    limits: JOURNAL_LIMITS,
    onWritable(error) {
      if (error) onNotice(`${file} cannot be written: ${error.message}. Turns fail until its disk has room.`);
      else onNotice(`${file} can be written again.`);
    },
  });
  importRestoredJournals(journal, (older) => openOrSetAside(older, onNotice));
  importSpoolFiles(journal, onNotice);
  for (const collection of Object.keys(JOURNAL_LIMITS)) journal.trim(collection);
  return journal;
}

/** If the file is damaged, renames it and returns `undefined`. */
function openOrSetAside(file: string, onNotice: (text: string) => void): Database.Database | undefined {
  try {
    return openExclusiveFile(file);
  } catch (cause) {
    if (isSqliteBusy(cause)) {
      const message = `Another runner is using ${dirname(file)}. Stop it, or give "run" its own --state.`;
      throw new HermesError("STATE_IN_USE", message, { cause });
    }
    if (!isSqliteCorrupt(cause)) {
      const message = `${file} cannot be opened: ${formatError(cause)}. Check that its disk has room.`;
      throw new HermesError("STATE_UNREADABLE", message, { cause });
    }
    renameSync(file, file + DAMAGED_SUFFIX);
    if (existsSync(`${file}-wal`)) renameSync(`${file}-wal`, `${file}${DAMAGED_SUFFIX}-wal`);
    onNotice(
      `${file} is damaged (${formatError(cause)}), and was moved to ${file}${DAMAGED_SUFFIX}. The runner goes on with a new ` +
        "journal. If you have a good copy, stop the runner and put that back. Otherwise delete the damaged one.",
    );
    return undefined;
  }
}
