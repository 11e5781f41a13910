import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { startCountingProxy } from "./counting-proxy";
import { printGrowth } from "./load";
import { type BenchSandbox, CLI_PATH } from "./sandbox";

const SETTLE_MS = 10_000;
const MINUTES = 2;

async function startFleet(sandbox: BenchSandbox, consoleUrl: string, size: number) {
  const proxy = await startCountingProxy(consoleUrl);
  const folder = sandbox.path(`fleet-${size}`);
  const names = Array.from({ length: size }, (_, index) => `agent-${index}-of-${size}.eth`);
  const agents = Object.fromEntries(names.map((name) => [name, { backend: "echo" }]));
  mkdirSync(folder);
  writeFileSync(
    `${folder}/fleet.yaml`,
    stringify({ console: proxy.url, backends: { echo: { command: ["cat"] } }, agents }),
  );
  const home = { XDG_DATA_HOME: folder, XDG_CACHE_HOME: folder };
  const { ready, megabytes } = await sandbox.start([CLI_PATH, "up", `${folder}/fleet.yaml`], home);
  if (Number.parseInt(ready, 10) !== size) throw new Error(`Only ${ready} of ${size} started.`);
  return { proxy, megabytes };
}

export async function benchIdleFleet(sandbox: BenchSandbox): Promise<void> {
  const { url } = await sandbox.startConsole();
  const [one, many] = [await startFleet(sandbox, url, 1), await startFleet(sandbox, url, 50)];
  await sleep(SETTLE_MS);
  [one.proxy.paths, many.proxy.paths] = [[], []];
  await sleep(MINUTES * 60_000);
  console.log(`With 1 and with 50 idle agents, over ${MINUTES} minutes:`);
  printGrowth("resident memory, MB", one.megabytes(), many.megabytes(), 0);
  printGrowth("requests a minute", one.proxy.paths.length / MINUTES, many.proxy.paths.length / MINUTES, 1);
}
