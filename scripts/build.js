// Builds dist/, which is the whole package: the command, the SDK and the dashboard.
import { chmodSync, cpSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { announce, ROOT, run } from "./shell.js";

const dist = join(ROOT, "dist");
rmSync(dist, { recursive: true, force: true });

announce("Building the dashboard");
run("next", ["build"]);
// Next serves a built app from any folder that has its output and its configuration.
const BUILD_ONLY = /^(cache|dev|build|types|diagnostics|node_modules|trace.*)$|\.map$|\.nft\.json$/;
cpSync(join(ROOT, ".next"), join(dist, "web/.next"), {
  recursive: true,
  filter: (path) => !BUILD_ONLY.test(relative(join(ROOT, ".next"), path)),
});

announce("Building the command and the SDK");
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
    sdk: "lib/client/sdk/index.ts",
    "web/next.config": "next.config.ts",
  },
});
await build({
  ...shared,
  platform: "browser",
  target: "es2022",
  entryPoints: { "sdk-browser": "lib/client/sdk/index.ts" },
});
chmodSync(join(dist, "cli.js"), 0o755);
run("dts-bundle-generator", [
  ...["lib/client/sdk/index.ts", "--out-file", "dist/sdk.d.ts", "--project", "tsconfig.json"],
  ...["--no-check", "--no-banner", "--silent", "--export-referenced-types=false"],
]);
