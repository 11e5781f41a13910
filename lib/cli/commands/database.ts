import { join } from "node:path";
import { parseSettings, readEnvironment } from "@/lib/server/config/settings";
import { DATA_FILES, lockDataFolder } from "@/lib/server/db/data-folder";
import { assertDataComplete, copyToPostgres, type DataCommandOptions, resolveFolder } from "../data-files";
import { printResult } from "../output";

export async function databaseCopyCommand(options: DataCommandOptions): Promise<void> {
  const { DATABASE_URL, HERMES_SECRET } = parseSettings(readEnvironment());
  if (!DATABASE_URL) throw new Error("Set DATABASE_URL to the PostgreSQL to copy into.");
  const folder = resolveFolder(options);
  await assertDataComplete(folder, options, { HERMES_SECRET });
  // Lock the folder, because anything that a running console wrote after the copy would be lost.
  const release = lockDataFolder(folder);
  const rows = await copyToPostgres(folder, DATABASE_URL, HERMES_SECRET).finally(release);
  if (!HERMES_SECRET)
    console.error(`Set HERMES_SECRET on every instance to what is in ${join(folder, DATA_FILES.secret)}.`);
  printResult(options, { rows }, `Copied ${rows} rows.`);
}
