// Builds dist/, which is the whole package: the command, the SDK and the dashboard.
import { chmodSync, cpSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { logStep, ROOT, runOrExit } from "./shell.js";

const dist = join(ROOT, "dist");
rmSync(dist, { recursive: true, force: true });

logStep("Building the dashboard");
runOrExit("next", ["build"]);
// Next serves a built app from any folder that has its output and its configuration.
const BUILD_ONLY = /^(cache|dev|build|types|diagnostics|node_modules|trace.*)$|\.map$|\.nft\.json$/;
cpSync(join(ROOT, ".next"), join(dist, "web/.next"), {
  recursive: true,
  filter: (path) => !BUILD_ONLY.test(relative(join(ROOT, ".next"), path)),
});
cpSync(join(ROOT, "public"), join(dist, "web/public"), { recursive: true });

logStep("Building the command and the SDK");
/** @type {import("esbuild").BuildOptions} */
const shared = { absWorkingDir: ROOT, outdir: dist, bundle: true, format: "esm", packages: "external" };
await build({
  ...shared,
  platform: "node",
  target: "node20.19",
  splitting: true,
  alias: { "server-only": "./node_modules/server-only/empty.js" },
  entryPoints: {
    cli: "lib/cli/main.ts",
    sdk: "lib/sdk/index.ts",
    "web/next.config": "next.config.ts",
  },
});
await build({
  ...shared,
  platform: "browser",
  target: "es2022",
  entryPoints: { "sdk-browser": "lib/sdk/index.ts" },
});
chmodSync(join(dist, "cli.js"), 0o755);
runOrExit("dts-bundle-generator", [
  ...["lib/sdk/index.ts", "--out-file", "dist/sdk.d.ts", "--project", "tsconfig.json"],
  ...["--no-check", "--no-banner", "--silent", "--export-referenced-types=false"],
]);
