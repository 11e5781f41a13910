// The entry point of the npm scripts. It is plain JavaScript, since it runs before anything is installed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureChromium } from "./chromium.js";
import { findPostgres, startPostgres } from "./postgres.js";
import { logStep, ROOT, runOrExit, tryRun } from "./shell.js";
import { runIfChanged } from "./stamp.js";

const SOURCES = [
  "app",
  "components",
  "lib",
  "public",
  "scripts/build.js",
  "instrumentation-client.ts",
  "next.config.ts",
  "package.json",
  "package-lock.json",
];

/** @param {{ trustExisting?: boolean }} [options] */
const install = ({ trustExisting = false } = {}) =>
  runIfChanged("node_modules/.install-stamp", ["package-lock.json"], async () => {
    if (trustExisting && existsSync(join(ROOT, "node_modules/next"))) return;
    logStep("Installing packages. The first time takes a few minutes.");
    // npm passes its own flags down to scripts, and these two would send the install elsewhere.
    const env = { HERMES_INSTALLING: "1", npm_config_global: "false", npm_config_dry_run: "false" };
    const args = ["ci", "--include=dev", "--loglevel=error", `--prefix=${ROOT}`];
    // With JOBS, node-gyp uses every core when it has to compile SQLite.
    await runOrExit("npm", args, { env: { JOBS: "max", ...env } });
  });

const build = () => runIfChanged("dist/.build-stamp", SOURCES, () => import("./build.js"));

async function lint() {
  logStep("Linting");
  await runOrExit("biome", ["check", "--error-on-warnings"], { stdout: 1 });
  await runOrExit("knip", [], { stdout: 1 });
}

async function checkTypes() {
  logStep("Checking types");
  // TypeScript 7 checks several times as fast. Version 5 stays for the tools that need its JavaScript API.
  await runOrExit("node", ["node_modules/typescript-native/bin/tsc"], { stdout: 1 });
}

/** The steps that `npm run check` and `npm test` share. */
async function checkWithoutBrowser() {
  await install();
  await Promise.all([ensureChromium(), build()]);
  // Both read the route types that Next's build generates.
  await Promise.all([lint(), checkTypes()]);
  logStep("Running the unit tests");
  await runOrExit("vitest", ["run"], { stdout: 1 });
}

async function testOnPostgres() {
  if (!findPostgres()) return logStep("PostgreSQL is not installed, so its tests are skipped.");
  logStep("Running the server's unit tests again, on PostgreSQL");
  const { url, remove } = await startPostgres();
  const env = { TEST_DATABASE_URL: url };
  const passed = await tryRun("vitest", ["run", "lib/server"], { stdout: 1, env });
  await remove();
  if (!passed) process.exit(1);
}

const [task = "", ...args] = process.argv.slice(2);

/** @type {Record<string, () => Promise<void>>} */
const tasks = {
  async build() {
    await install();
    await build();
  },

  // npm runs this after `npm install` in the checkout, and before packing (also as a git dependency).
  async prepare() {
    if (process.env.HERMES_INSTALLING) return;
    await install({ trustExisting: true });
    await build();
  },

  async start() {
    await install();
    await build();
    // Run in this process, so that signals reach the console, and in the user's working directory.
    const cli = join(ROOT, "dist/cli.js");
    process.chdir(process.env.INIT_CWD ?? ROOT);
    process.argv = [process.execPath, cli, "start", ...args];
    await import(pathToFileURL(cli).href);
  },

  async dev() {
    await install();
    const watch = ["watch", "--clear-screen=false", "--exclude", ".next/**"];
    await runOrExit("tsx", [...watch, "scripts/dev.ts", ...args], { stdout: 1 });
  },

  async check() {
    await checkWithoutBrowser();
    logStep("Running the main journeys");
    await runOrExit("playwright", ["test", "--grep", "@journey"], { stdout: 1 });
  },

  async test() {
    await checkWithoutBrowser();
    await testOnPostgres();
    logStep("Running the end-to-end tests");
    await runOrExit("playwright", ["test"], { stdout: 1 });
  },
};

await tasks[task]?.();
