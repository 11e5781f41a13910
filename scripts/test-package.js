// Installs the package outside the checkout, as a user would, and runs the end-to-end tests against it.
// The git install takes the last commit, so commit first.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { logStep, ROOT, runOrExit } from "./shell.js";

const scratch = mkdtempSync(join(tmpdir(), "hermes-package-"));
await runOrExit("npm", ["pack", "--loglevel=error", "--pack-destination", scratch]);
const sources = { tarball: join(scratch, readdirSync(scratch)[0] ?? ""), git: `git+${pathToFileURL(ROOT)}` };

for (const [kind, source] of Object.entries(sources)) {
  logStep(`Installing from the ${kind}`);
  const prefix = join(scratch, kind);
  await runOrExit("npm", ["install", "--loglevel=error", "--prefix", prefix, source]);
  await runOrExit(join(prefix, "node_modules/.bin/hermes-console"), ["--version"]);
  const env = { HERMES_PACKAGE: join(prefix, "node_modules/hermes-console") };
  await runOrExit("playwright", ["test", "--grep", "new user|command creates agents|runs in Node|Ctrl-C"], {
    env,
    stdout: 1,
  });
}
rmSync(scratch, { recursive: true });
