import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { endpointPath } from "@/lib/a2a/endpoint";
import type * as Sdk from "@/lib/sdk";

export const CLI_PATH = "dist/cli.js";

/** Makes a Node process answer any message with its CPU time, and keeps it from waiting for one. */
const REPORT_CPU =
  "data:text/javascript,process.on('message', () => process.send(process.cpuUsage())); process.channel.unref()";

export const benchScriptArgs = (name: string, ...args: string[]): string[] =>
  ["--import", "tsx", `bench/${name}.ts`].concat(args);

export const toCpuMs = ({ user, system }: NodeJS.CpuUsage): number => (user + system) / 1000;

/** The resident memory of a process and its children. */
function megabytesOf(pid: number | undefined, { withChildren = false } = {}): number {
  const rows = execFileSync("ps", ["-axo", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
  return rows
    .map((row) => row.trim().split(/\s+/).map(Number))
    .filter(([own, parent]) => own === pid || (withChildren && parent === pid))
    .reduce((sum, [, , kilobytes = 0]) => sum + kilobytes / 1024, 0);
}

/** A scratch folder, and the Node processes that a benchmark runs in it. */
export class BenchSandbox {
  readonly #folder = mkdtempSync(join(tmpdir(), "hermes-bench-"));
  readonly #stops: (() => Promise<void>)[] = [];

  constructor() {
    process.env.XDG_DATA_HOME = this.path("home/data");
    process.env.XDG_CACHE_HOME = this.path("home/cache");
  }

  path(name: string): string {
    return join(this.#folder, name);
  }

  run(...args: string[]): string {
    return execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** Starts a Node process. `ready` is the text after `Ready: ` in its output. */
  async start(args: string[], env: Record<string, string> = {}) {
    const child = this.#spawn(args, env, "inherit");
    for await (const line of createInterface(child.stdout as NodeJS.ReadableStream))
      if (line.startsWith("Ready: ")) return { ready: line.slice(7), ...this.#controls(child) };
    throw new Error(`${args.join(" ")} did not start.`);
  }

  /** Builds a script as the command is built, since `tsx` adds code to every function. Returns Node's arguments for it. */
  bundle(name: string): string[] {
    const outfile = `node_modules/.cache/hermes-bench/${name}.js`;
    buildSync({
      entryPoints: [`bench/${name}.ts`],
      outfile,
      bundle: true,
      platform: "node",
      format: "esm",
      packages: "external",
    });
    return ["--sparkplug", outfile];
  }

  /** Starts `run` with a program that answers at once. */
  async startEchoRunner(key: string, allowed: string) {
    const child = this.#spawn([CLI_PATH, "run", "--key", key, "--allow", allowed, "--", "cat"], {}, "pipe");
    const lines = createInterface(child.stderr as NodeJS.ReadableStream);
    for await (const line of lines) if (line.startsWith("Answering sealed")) break;
    child.stderr?.resume();
    return this.#controls(child);
  }

  /** Starts the console of a built checkout, with no rate limit to speak of. */
  async startConsole({ checkout = ".", data = "data", port = "0" } = {}) {
    const cli = join(checkout, CLI_PATH);
    const args = [cli, "start", "--port", port, "--data", this.path(data)];
    const { ready: url, ...controls } = await this.start(args, {
      A2A_RATE_LIMIT: "1000000000",
      HERMES_LOG_LEVEL: "warn",
    });
    const createKey = (name: string) => {
      const key = this.path(`${name}.key.json`);
      this.run(cli, "agent", "create", name, "--key", key, "--url", url);
      return key;
    };
    /** An agent with an A2A endpoint, and a token for it. */
    const createAgent = (name: string) => {
      const key = createKey(name);
      const token = this.run(cli, "token", "create", "--key", key, "bench");
      return { key, token, url: url + endpointPath(name) };
    };
    /** An agent that is opened with the checkout's own SDK. */
    const openAgent = async (name: string) => {
      const { Hermes }: typeof Sdk = await import(pathToFileURL(resolve(checkout, "dist/sdk.js")).href);
      const key = createKey(name);
      return { name, key, hermes: await Hermes.open(key) };
    };
    return { url, createKey, createAgent, openAgent, ...controls };
  }

  async dispose(): Promise<void> {
    for (const stop of this.#stops.reverse()) await stop();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #spawn(args: string[], env: Record<string, string>, stderr: "inherit" | "pipe"): ChildProcess {
    const child = spawn(process.execPath, ["--import", REPORT_CPU, ...args], {
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", stderr, "ipc"],
    });
    this.#stops.push(this.#controls(child).stop);
    return child;
  }

  #controls(child: ChildProcess) {
    return {
      megabytes: (options?: { withChildren: boolean }) => megabytesOf(child.pid, options),
      async cpuMs(): Promise<number> {
        child.send("cpu");
        return toCpuMs((await once(child, "message"))[0]);
      },
      async stop(): Promise<void> {
        if (child.kill()) await once(child, "exit");
      },
    };
  }
}
