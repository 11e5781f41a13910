import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isSqliteBusy, openExclusiveFile } from "@/lib/client/store/sqlite-file";
import { formatError } from "@/lib/network/errors";
import { DAMAGED_SUFFIX, readSpoolFile, SPOOL_FOLDER } from "./migrate-state";

/** `problem` names the file and the fix. A file that a runner has already set aside is not `fatal`. */
export type RunnerStateProblem = { file: string; problem: string; fatal: boolean };

const filesIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch(() => [])).map((name) => join(folder, name));

/** Lists the damaged files in a state folder. A locked journal is skipped: its runner checked it at start. */
export async function checkRunnerState(folder: string): Promise<RunnerStateProblem[]> {
  const problems: RunnerStateProblem[] = [];
  for (const file of [...(await filesIn(folder)), ...(await filesIn(join(folder, SPOOL_FOLDER)))]) {
    try {
      if (file.endsWith(".sqlite")) openExclusiveFile(file).close();
      if (file.endsWith(".json")) readSpoolFile(file);
    } catch (error) {
      if (isSqliteBusy(error)) continue;
      const problem = `${file} cannot be read (${formatError(error)}). Put back a good copy, or delete it: the runner then resumes from the console's records.`;
      problems.push({ file, problem, fatal: true });
    }
    if (!file.endsWith(DAMAGED_SUFFIX)) continue;
    const problem = `${file} is damaged, and no longer used. You can delete it.`;
    problems.push({ file, problem, fatal: false });
  }
  return problems;
}
