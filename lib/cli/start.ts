import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { startDemoAgents } from "@/lib/localnet/demo-agents";
import { explain } from "@/lib/network/errors";
import { startHost } from "@/lib/server/a2a/host";
import { provideContext } from "@/lib/server/context";
import { defaultDataFolder, holdDataFolder, secretOf } from "@/lib/server/data-folder";
import { openDatabase } from "@/lib/server/database";
import { settleFact } from "@/lib/server/facts";
import { type FrontDoor, type Handler, listen } from "@/lib/server/front-door";
import { parseSettings, portSchema, readEnvironment } from "@/lib/server/settings";
import { chooseNetwork, openNetwork } from "./open-network";
import { onStopSignal } from "./stop-signal";

export type StartOptions = { port?: string; host: string; data?: string; network: string; dev?: boolean };

type Stop = () => unknown;

/** Runs the console until it is told to stop. */
export async function start(options: StartOptions): Promise<void> {
  const stops: Stop[] = [];
  async function stopAll(): Promise<void> {
    for (const stop of stops.splice(0).reverse()) await stop();
  }

  // Left alone, V8 lets garbage grow to three times the live heap under load.
  setFlagsFromString("--heap-growing-percent=50");
  onStopSignal(stopAll);
  // Next reports its progress with console.log, and standard output is for results.
  console.log = console.error;
  try {
    process.stdout.write(`Ready: ${await startParts(options, (stop) => stops.push(stop))}\n`);
  } catch (error) {
    await stopAll();
    throw error;
  }
}

async function startParts(options: StartOptions, onStop: (stop: Stop) => void): Promise<string> {
  const { host, dev = false } = options;
  const settings = parseSettings(readEnvironment());
  const port = portSchema.safeParse(options.port ?? settings.A2A_PORT).data;
  if (port === undefined) throw new Error(`--port must be a number from 0 to 65535, not "${options.port}".`);
  const choice = chooseNetwork(options.network);

  const door = await listen({
    host,
    port,
    dev,
    publicUrl: settings.HERMES_PUBLIC_URL,
    proxies: settings.HERMES_TRUSTED_PROXIES,
  });
  onStop(() => door.close());
  const folder = resolve(options.data ?? defaultDataFolder());
  onStop(holdDataFolder(folder));
  console.error(
    choice.kind === "local" ? `Starting the local network in ${folder}` : `Starting in ${folder}`,
  );

  const db = await openDatabase(join(folder, "console.sqlite"));
  onStop(() => db.destroy());
  const network = await openNetwork(choice, { folder, db, settings });
  onStop(() => network.stop?.());
  const { facts, blobs, local } = network;
  if ((await settleFact(db, "network", facts.networkId)) !== facts.networkId)
    throw new Error(`The data in ${folder} belongs to another network. Choose another folder with --data.`);
  const secret = settings.HERMES_SECRET ?? secretOf(folder);
  const a2a = await startHost({ db, ledger: network, settings, secret, door });
  onStop(a2a.stop);

  const { rpc, faucet, checkBlobs } = network;
  provideContext({ db, blobs, secret, facts, rpc, faucet, checkBlobs, settings, host: a2a });
  const handler = await startNext(door, dev);
  // Once more, so that requests stop before the parts behind them do.
  onStop(() => door.close());
  const { url } = door;
  const publicUrl = settings.HERMES_PUBLIC_URL ?? url;
  const onError = (agent: string, error: unknown) => console.error(`${agent}: ${explain(error)}`);
  await door.open(handler, a2a.defaultAgent, async () => {
    if (local) await startDemoAgents({ local, blobs, folder, url, publicUrl, onError }, onStop);
  });
  return door.url;
}

async function startNext({ server, url }: FrontDoor, dev: boolean): Promise<Handler> {
  Object.assign(process.env, { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: dev ? "development" : "production" });
  const { default: next } = await import("next");
  const dir = dev ? process.cwd() : fileURLToPath(new URL("web", import.meta.url));
  const { hostname, port } = new URL(url);
  const app = next({ dev, dir, hostname, port: Number(port || 80), httpServer: server, quiet: !dev });
  await app.prepare();
  // In development everything goes through Next, which reloads it on edits.
  return dev
    ? app.getRequestHandler()
    : (await import("@/lib/server/shortcut")).withShortcut(app.getRequestHandler());
}
