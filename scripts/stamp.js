import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./shell.js";

/**
 * Runs `make` unless the stamp file says that it already ran on these same inputs.
 * @param {string} stampPath
 * @param {string[]} inputs files and folders of the checkout
 * @param {() => unknown} make
 */
export async function runIfChanged(stampPath, inputs, make) {
  const stamp = join(ROOT, stampPath);
  // Native addons are built for one version of Node.
  const hash = createHash("sha256").update(`${process.platform} ${process.arch} ${process.versions.modules}`);
  for (const file of inputs.flatMap(listFiles)) hash.update(file).update(readFileSync(join(ROOT, file)));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  await make();
  writeFileSync(stamp, digest);
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function listFiles(path) {
  if (!statSync(join(ROOT, path)).isDirectory()) return /\.(test|fixture)\.[jt]s$/.test(path) ? [] : [path];
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((entry) => listFiles(join(path, entry)));
}
