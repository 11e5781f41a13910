import { spawn } from "node:child_process";
import { once } from "node:events";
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
export async function tryRun(command, args, { env = {}, stdout = 2 } = {}) {
  const PATH = [join(ROOT, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  const child = spawn(command, args, {
    cwd: ROOT,
    stdio: ["inherit", stdout, 2],
    env: { ...process.env, PATH, NEXT_TELEMETRY_DISABLED: "1", ...env },
    // On Windows, npm's commands are batch files.
    shell: process.platform === "win32",
  });
  // Steps run side by side, and the first that fails ends this process. The others must not outlive it.
  const kill = () => child.kill();
  process.once("exit", kill);
  const [status] = await once(child, "exit").catch(() => []);
  process.off("exit", kill);
  return status === 0;
}

/** @type {(...args: Parameters<typeof tryRun>) => Promise<void>} */
export const runOrExit = async (command, args, options) => {
  if (await tryRun(command, args, options)) return;
  console.error(`error: "${[command, ...args].join(" ")}" failed.`);
  process.exit(1);
};
