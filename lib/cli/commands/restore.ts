import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ChainJournal } from "@/lib/localnet/anvil/chain-journal";
import { parseSettings, readEnvironment } from "@/lib/server/config/settings";
import { DATA_FILES } from "@/lib/server/db/data-folder";
import { type Database, openDatabase } from "@/lib/server/db/database";
import { setMetadata } from "@/lib/server/db/metadata";
import {
  assertDataComplete,
  copyDataFile,
  copyToPostgres,
  createFolderAtomically,
  type DataCommandOptions,
  resolveFolder,
  withDatabase,
} from "../data-files";
import { printNote, printResult } from "../output";

export async function restoreCommand(typedSource: string, options: DataCommandOptions): Promise<void> {
  const { DATABASE_URL, HERMES_SECRET } = parseSettings(readEnvironment());
  const [source, folder] = [resolve(typedSource), resolveFolder(options)];
  await assertDataComplete(source, options, { HERMES_SECRET });
  const restoredAt = Date.now();
  let notice = "";
  await createFolderAtomically(folder, async (to) => {
    for (const name of Object.values(DATA_FILES)) await copyDataFile(name, source, to);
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
    if (!DATABASE_URL) return;
    await copyToPostgres(to, DATABASE_URL, HERMES_SECRET);
    rmSync(join(to, DATA_FILES.database));
  });
  printNote(notice);
  printResult(options, { data: folder }, folder);
}

/** Lists what an operator must check after a restore, which undoes everything since the backup. */
async function buildRestoreNotice(db: Database): Promise<string> {
  const tokens = await db
    .selectFrom("tokens")
    .innerJoin("endpoints", "endpoints.id", "tokens.endpoint_id")
    .select(["endpoints.name", "tokens.label"])
    .where("tokens.revoked_at", "is", null)
    .orderBy("endpoints.name")
    .orderBy("tokens.created_at")
    .execute();
  const tasks = await db
    .selectFrom("tasks")
    .innerJoin("endpoints", "endpoints.id", "tasks.endpoint_id")
    .select(({ fn }) => ["endpoints.name", fn.countAll<number>().as("count")])
    .where("tasks.ended_at", "is", null)
    .groupBy("endpoints.name")
    .orderBy("endpoints.name")
    .execute();
  return [
    "Everything done since this backup is undone, including blocks and changes to policies and peers.",
    ...section(
      "These tokens work again, even if they have been revoked since. Revoke those again before callers can reach the console:",
      tokens.map(({ name, label }) => `${name}: ${JSON.stringify(label)}`),
    ),
    ...section(
      "These agents have tasks that are unfinished again, even if they have been cancelled or answered since. Look through them on the Tasks screen before you start the runners:",
      tasks.map(({ name, count }) => `${name}: ${count}`),
    ),
  ].join("\n");
}

const section = (heading: string, rows: string[]): string[] =>
  rows.length === 0 ? [] : [heading, ...rows.map((row) => `  ${row}`)];
