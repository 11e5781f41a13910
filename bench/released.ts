import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The commit of version 0.1.0. */
const RELEASED_COMMIT = "3377198";

/** Builds the released version from git, and returns its folder. The folder is kept for later runs. */
export function buildReleased(): string {
  const folder = join(tmpdir(), `hermes-console-${RELEASED_COMMIT}`);
  if (existsSync(join(folder, "dist/.build-stamp"))) return folder;
  mkdirSync(folder, { recursive: true });
  const archive = execFileSync("git", ["archive", RELEASED_COMMIT], { maxBuffer: 2 ** 30 });
  execFileSync("tar", ["-x", "-C", folder], { input: archive });
  execFileSync(process.execPath, ["scripts/run.js", "build"], { cwd: folder, stdio: "inherit" });
  return folder;
}
