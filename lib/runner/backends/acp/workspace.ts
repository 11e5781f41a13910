import { mkdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";

const isInside = (folder: string, path: string): boolean =>
  !/^\.\.(\/|$)/.test(relative(folder, realpathSync(path)));

/**
 * A coding agent reads its workspace without asking, for whoever writes to it. So a folder that holds one of the
 * `secrets` is not used, and the agent gets an empty one in `stateFolder`.
 */
export function chooseWorkspace(
  wanted: string,
  secrets: string[],
  stateFolder: string,
): { folder: string; isOwn: boolean } {
  const folder = realpathSync(wanted);
  if (!secrets.some((path) => isInside(folder, path))) return { folder, isOwn: false };
  const own = join(realpathSync(stateFolder), "workspace");
  mkdirSync(own, { recursive: true, mode: 0o700 });
  return { folder: own, isOwn: true };
}
