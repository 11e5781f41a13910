import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");

/** @param {string} message */
export function logStep(message) {
  console.error(`\n▸ ${message}`);
}

/**
 * Runs a program in the checkout, and returns whether it succeeded. Output goes to stderr by default.
 * @param {string} command
 * @param {string[]} args
 * @param {{ env?: Record<string, string | undefined>, stdout?: 1 | 2 }} [options]
 */
export function tryRun(command, args, { env = {}, stdout = 2 } = {}) {
  const PATH = [join(ROOT, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  const { status } = spawnSync(command, args, {
    cwd: ROOT,
    stdio: ["inherit", stdout, 2],
    env: { ...process.env, PATH, NEXT_TELEMETRY_DISABLED: "1", ...env },
    // On Windows, npm's commands are batch files.
    shell: process.platform === "win32",
  });
  return status === 0;
}

/** @type {(...args: Parameters<typeof tryRun>) => void} */
export const runOrExit = (command, args, options) => {
  if (tryRun(command, args, options)) return;
  console.error(`error: "${[command, ...args].join(" ")}" failed.`);
  process.exit(1);
};
