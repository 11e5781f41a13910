// Builds dist/, which is the whole package: the command, the SDK and the dashboard.
import { chmodSync, cpSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { logStep, ROOT, runOrExit } from "./shell.js";

const DIST = join(ROOT, "dist");

const NEXT_BUILD_ONLY = /^(cache|dev|build|types|diagnostics|node_modules|trace.*)$|\.map$|\.nft\.json$/;

/**
 * The packages that are bundled into the command. They have over a thousand modules between them, and loading
 * those one by one took most of a short command's time. The SDK bundles none, so it shares its user's viem.
 */
const BUNDLED =
  /^(viem|zod|kysely|uuid|hash-wasm|commander|lru-cache|p-limit|env-paths|tweetnacl|write-file-atomic|@noble\/.*|@scure\/.*)$/;

async function buildDashboard() {
  await runOrExit("next", ["build"]);
  // Next serves a built app from any folder that has its output and its configuration.
  cpSync(join(ROOT, ".next"), join(DIST, "web/.next"), {
    recursive: true,
    filter: (path) => !NEXT_BUILD_ONLY.test(relative(join(ROOT, ".next"), path)),
  });
  cpSync(join(ROOT, "public"), join(DIST, "web/public"), { recursive: true });
}

/** @type {import("esbuild").BuildOptions} */
const shared = { absWorkingDir: ROOT, outdir: DIST, bundle: true, format: "esm" };
/** @type {import("esbuild").BuildOptions} */
const forNode = { ...shared, platform: "node", target: "node20.19", splitting: true };
/** @type {import("esbuild").BuildOptions} */
const forBrowser = { ...shared, platform: "browser", target: "es2022" };

/** What the bundled CommonJS packages expect to find. */
const COMMONJS_GLOBALS =
  'const __filename = import.meta.filename, require = process.getBuiltinModule("node:module").createRequire(__filename);';

/** The commands that `launcher.js` gives a bundle of their own. */
const SHORT_COMMANDS = ["send", "ask", "inbox"];

/**
 * Leaves every other command's code out of a bundle, so that none of it ends up in a chunk that this one loads.
 * @param {string} command
 * @returns {import("esbuild").Plugin}
 */
const onlyCommand = (command) => ({
  name: "only-command",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/commands\// }, ({ path }) =>
      path === `./commands/${command}` ? undefined : { external: true },
    ),
});

async function buildCommand() {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const options = {
    ...forNode,
    external: Object.keys(dependencies).filter((name) => !BUNDLED.test(name)),
    banner: { js: COMMONJS_GLOBALS },
  };
  const main = "lib/cli/main.ts";
  await Promise.all([
    build({ ...options, entryPoints: { main, "web/next.config": "next.config.ts" } }),
    ...SHORT_COMMANDS.map((name) =>
      build({
        ...options,
        entryPoints: [main],
        outdir: join(DIST, name),
        minify: true,
        plugins: [onlyCommand(name)],
      }),
    ),
  ]);
  cpSync(join(ROOT, "lib/cli/launcher.js"), join(DIST, "cli.js"));
  chmodSync(join(DIST, "cli.js"), 0o755);
}

async function buildSdk() {
  const entry = "lib/sdk/index.ts";
  await build({ ...forNode, packages: "external", entryPoints: { sdk: entry } });
  await build({ ...forBrowser, packages: "external", entryPoints: { "sdk-browser": entry } });
  await runOrExit("node", ["scripts/declarations.js"]);
}

logStep("Building the dashboard, the command and the SDK");
rmSync(DIST, { recursive: true, force: true });
await Promise.all([buildDashboard(), buildCommand(), buildSdk()]);
