import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import type { RpcEndpoint } from "@/lib/network/rpc/json-rpc";
import { HermesError } from "@/lib/protocol/errors";
import { createAnvilEndpoint } from "./anvil-endpoint";
import { withCircuitBreaker } from "./circuit-breaker";

export const LOCAL_CHAIN_ID = 31337;

/** Ctrl-C reaches only the console, which then stops its children in order. */
const DETACHED = { detached: true, windowsHide: true };

export type Anvil = { pid: number; rpc: RpcEndpoint; exited: Promise<unknown>; stop(): Promise<void> };

type AnvilOptions = { genesisTime: number; stateFile?: string; cacheFolder: string };

/** Starts an anvil that has no accounts, and mines only when told to. */
export async function startAnvil({ genesisTime, stateFile, cacheFolder }: AnvilOptions): Promise<Anvil> {
  const args = [
    ...["--host", "127.0.0.1", "--port", "0", "--no-cors", "--no-request-size-limit"],
    ...["--accounts", "0", "--no-mining", "--prune-history", "64", "--cache-path", cacheFolder],
    // Pinned, because the journal replays to the same block hashes only under the same chain rules.
    ...["--chain-id", `${LOCAL_CHAIN_ID}`, "--hardfork", "prague", "--timestamp", `${genesisTime}`],
    ...(stateFile ? ["--load-state", stateFile] : []),
  ];
  const child = spawn(binaryPath(), args, { ...DETACHED, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  const exited = Promise.all([once(child, "exit"), once(killWithParent(child), "exit")]);
  const rpc = withCircuitBreaker(createAnvilEndpoint(await waitForUrl(child)));
  await rpc([{ method: "anvil_setLoggingEnabled", params: [false] }]);
  return {
    pid: child.pid ?? 0,
    rpc,
    exited,
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Finds the native binary. With the package's wrapper script, our signals would not reach anvil itself. */
function binaryPath(): string {
  const target = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const file = `@foundry-rs/anvil-${target}/bin/anvil${process.platform === "win32" ? ".exe" : ""}`;
  try {
    const wrapper = createRequire(import.meta.url).resolve("@foundry-rs/anvil/package.json");
    return createRequire(wrapper).resolve(file);
  } catch (cause) {
    const message = `anvil is not installed for ${target}. Install again, with optional dependencies.`;
    throw new HermesError("ANVIL_MISSING", message, { cause });
  }
}

/** Starts a watchdog that kills anvil when its stdin closes, which happens even if the console is killed. */
function killWithParent(child: ChildProcess): ChildProcess {
  const script = "process.stdin.resume().on('close', () => process.kill(+process.argv[1], 'SIGKILL'))";
  const args = ["-e", script, `${child.pid}`];
  const watchdog = spawn(process.execPath, args, { ...DETACHED, stdio: ["pipe", "ignore", "ignore"] });
  child.once("exit", () => watchdog.kill("SIGKILL"));
  return watchdog;
}

function waitForUrl(child: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let stderrTail = "";
    child.stderr?.on("data", (chunk) => {
      stderrTail = `${stderrTail}${chunk}`.slice(-2000);
    });
    child.once("close", () => reject(new Error(`anvil did not start: ${stderrTail.trim()}`)));
    if (!child.stdout) return;
    createInterface(child.stdout).on("line", (line) => {
      const address = /^Listening on (\S+)/.exec(line)?.[1];
      if (address) resolve(`http://${address}`);
    });
  });
}
