import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const CLI_PATH = "dist/cli.js";

export const benchScriptArgs = (name: string, ...args: string[]): string[] => [
  "--import",
  "tsx",
  `bench/${name}.ts`,
  ...args,
];

/** A scratch folder, and the Node processes that a benchmark runs in it. */
export class BenchSandbox {
  readonly #folder = mkdtempSync(join(tmpdir(), "hermes-bench-"));
  readonly #children: ChildProcess[] = [];

  path(name: string): string {
    return join(this.#folder, name);
  }

  run(...args: string[]): string {
    return execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** Starts a Node process. `ready` is the text after `Ready: ` in its output. */
  async start(
    args: string[],
    env: Record<string, string> = {},
  ): Promise<{ ready: string; megabytes(): number }> {
    const child = spawn(process.execPath, args, {
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.#children.push(child);
    const megabytes = () => Number(execFileSync("ps", ["-o", "rss=", "-p", `${child.pid}`])) / 1024;
    for await (const line of createInterface(child.stdout))
      if (line.startsWith("Ready: ")) return { ready: line.slice(7), megabytes };
    throw new Error(`${args.join(" ")} did not start.`);
  }

  async dispose(): Promise<void> {
    for (const child of this.#children.reverse()) if (child.kill()) await once(child, "exit");
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
