import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Identity } from "@/lib/client/agent";
import { explain } from "@/lib/network/errors";
import { DAMAGED, isLocked, openJournalFile } from "./journal";
import { parseSpoolFile, SPOOL_FOLDER } from "./tasks/spool";

/** `problem` names the file and says how to mend it. One that a runner has already set aside is not `fatal`. */
export type StateProblem = { file: string; problem: string; fatal: boolean };

const filesIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch(() => [])).map((name) => join(folder, name));

/** What is damaged in a runner's state folder. A journal that a runner has open was checked when that one started. */
export async function checkRunnerState(folder: string, identity: Identity): Promise<StateProblem[]> {
  const problems: StateProblem[] = [];
  for (const file of [...(await filesIn(folder)), ...(await filesIn(join(folder, SPOOL_FOLDER)))]) {
    try {
      if (file.endsWith(".sqlite")) openJournalFile(file).close();
      if (file.endsWith(".json")) parseSpoolFile(await readFile(file, "utf8"), identity);
    } catch (error) {
      if (isLocked(error)) continue;
      const problem = `${file} cannot be read (${explain(error)}). Put back a good copy, or delete it: the runner then goes on from what the console knows.`;
      problems.push({ file, problem, fatal: true });
    }
    if (file.endsWith(DAMAGED))
      problems.push({
        file,
        problem: `${file} is damaged, and no longer used. You can delete it.`,
        fatal: false,
      });
  }
  return problems;
}
