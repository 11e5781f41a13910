import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { endpointPath } from "@/lib/a2a/endpoint";

export const CLI_PATH = "dist/cli.js";

export const benchScriptArgs = (name: string, ...args: string[]): string[] =>
  ["--import", "tsx", `bench/${name}.ts`].concat(args);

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
  async start(args: string[], env: Record<string, string> = {}) {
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

  /** Starts a console with no rate limit to speak of. `createAgent` gives an agent's endpoint and token. */
  async startConsole() {
    const args = [CLI_PATH, "start", "--port", "0", "--data", this.path("data")];
    const { ready: url, megabytes } = await this.start(args, { A2A_RATE_LIMIT: "1000000000" });
    const createAgent = (name: string) => {
      const key = this.path(`${name}.key.json`);
      this.run(CLI_PATH, "agent", "create", name, "--key", key, "--url", url);
      const token = this.run(CLI_PATH, "token", "create", "--key", key, "bench");
      return { key, token, url: url + endpointPath(name) };
    };
    return { url, createAgent, megabytes };
  }

  async dispose(): Promise<void> {
    for (const child of this.#children.reverse()) if (child.kill()) await once(child, "exit");
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
