import { join, resolve } from "node:path";
import { parseSettings, readEnvironment } from "@/lib/server/config/settings";
import { copyDatabase } from "@/lib/server/db/copy-database";
import { DATA_FILES } from "@/lib/server/db/data-folder";
import { openDatabase } from "@/lib/server/db/database";
import { connectPostgres } from "@/lib/server/db/postgres";
import {
  assertDataComplete,
  copyDataFile,
  createFolderAtomically,
  type DataCommandOptions,
  resolveFolder,
  withDatabase,
} from "../data-files";
import { printResult } from "../output";

/** A backup is a data folder, whichever database it came from. */
export async function backupCommand(typedTarget: string, options: DataCommandOptions): Promise<void> {
  const settings = parseSettings(readEnvironment());
  const { DATABASE_URL } = settings;
  const [folder, target] = [resolveFolder(options), resolve(typedTarget)];
  await assertDataComplete(folder, options, settings);
  await createFolderAtomically(target, async (to) => {
    // Copy the chain first: blobs are stored before their pointers, so every copied pointer has its blob.
    for (const name of [DATA_FILES.chain, DATA_FILES.secret]) await copyDataFile(name, folder, to);
    if (!DATABASE_URL) return copyDataFile(DATA_FILES.database, folder, to);
    const source = connectPostgres(DATABASE_URL).then(({ db }) => db);
    await withDatabase(source, (from) =>
      withDatabase(openDatabase(join(to, DATA_FILES.database)), (db) => copyDatabase(from, db)),
    );
  });
  printResult(options, { backup: target }, target);
}
