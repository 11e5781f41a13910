// Moves what version 0.1.0 kept in a runner's state folder into the journal.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type Database from "better-sqlite3";
import * as z from "zod";
import type { LinkedReport } from "@/lib/api/runners";
import type { SqliteStore, StoredRow } from "@/lib/client/store/sqlite-store";
import { formatError } from "@/lib/network/errors";
import { HermesError } from "@/lib/protocol/errors";
import { METADATA_COLLECTION, UNSENT_REPORTS } from "./collections";

/** Added to the name of a file that was set aside because it cannot be read. */
export const DAMAGED_SUFFIX = ".damaged";

export const SPOOL_FOLDER = "unsent";

const spoolFileSchema = z.object({ reports: z.array(z.custom<LinkedReport>()) });

export function readSpoolFile(file: string): LinkedReport[] {
  const text = readFileSync(file, "utf8");
  try {
    return spoolFileSchema.parse(JSON.parse(text)).reports;
  } catch {
    // The parser's own message would quote the file.
    throw new HermesError("STATE_UNREADABLE", "it is cut short, or is not a runner's file");
  }
}

/** Version 0.1.0 kept undelivered reports in plaintext files, one for each run. */
export function importSpoolFiles(journal: SqliteStore, onNotice: (text: string) => void): void {
  const folder = join(dirname(journal.file), SPOOL_FOLDER);
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (!name.endsWith(".json")) continue;
    const file = join(folder, name);
    let reports: LinkedReport[];
    try {
      reports = readSpoolFile(file);
    } catch (error) {
      renameSync(file, file + DAMAGED_SUFFIX);
      onNotice(
        `${file} cannot be read (${formatError(error)}), and was moved to ${file}${DAMAGED_SUFFIX}, which you can delete. ` +
          "Its tasks fail, and can be sent again.",
      );
      continue;
    }
    if (journal.put(UNSENT_REPORTS, name, reports)) rmSync(file);
  }
}

/** Version 0.1.0 began a new `<restoredAt>-<networkId>.sqlite` at each restore. The newest row wins. */
export function importRestoredJournals(
  journal: SqliteStore,
  open: (file: string) => Database.Database | undefined,
): void {
  const folder = dirname(journal.file);
  const names = readdirSync(folder).filter(
    (name) => /^\d{13}-/.test(name) && name.slice(14) === basename(journal.file),
  );
  for (const name of names.sort()) {
    const older = open(join(folder, name));
    if (!older) continue;
    const rows = older.prepare<[], StoredRow>("select shelf, id, sealed from notes order by rowid").all();
    older.close();
    journal.write(rows);
    if (journal.put(METADATA_COLLECTION, "sinceRestoredAt", Number.parseInt(name, 10)))
      rmSync(join(folder, name));
  }
}
