import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { format } from "node:util";
import { setFlagsFromString } from "node:v8";
import { startDemoAgents } from "@/lib/localnet/demo-agents";
import { ChainUnavailableError } from "@/lib/network/chain-unavailable";
import { isLocalNetwork } from "@/lib/network/descriptor";
import { explain, hasCause } from "@/lib/network/errors";
import { startHost } from "@/lib/server/a2a/host";
import { allowedNames } from "@/lib/server/allowed-names";
import { ChainWatch } from "@/lib/server/chain-watch";
import { provideContext } from "@/lib/server/context";
import { checkData } from "@/lib/server/data-check";
import { FILES, holdDataFolder, secretOf } from "@/lib/server/data-folder";
import { openDatabase } from "@/lib/server/database";
import { settleFact } from "@/lib/server/facts";
import { type FrontDoor, type Handler, listen } from "@/lib/server/front-door";
import { healthCheck } from "@/lib/server/health";
import { refreshHolders } from "@/lib/server/holders";
import { adoptSecret, OTHER_SECRET } from "@/lib/server/instances";
import { withLastKnown } from "@/lib/server/last-known-holders";
import { createLogger, type Logger, reporter } from "@/lib/server/logger";
import { chooseNetwork, dataFolderOf } from "@/lib/server/networks/choice";
import { CANNOT_WRITE, isWriteFailure } from "@/lib/server/outages";
import { openPostgres } from "@/lib/server/postgres";
import { Rounds } from "@/lib/server/rounds";
import { SessionStore } from "@/lib/server/session-store";
import {
  parseSettings,
  portSchema,
  readEnvironment,
  type Settings,
  settingsWarnings,
} from "@/lib/server/settings";
import { WriteWatch } from "@/lib/server/write-watch";
import { openNetwork } from "./open-network";
import { onStopSignal } from "./stop-signal";

export type StartOptions = { port?: string; host: string; data?: string; network: string; dev?: boolean };

type Stop = () => unknown;

type Run = { settings: Settings; logger: Logger; onStop(stop: Stop): void };

const REFRESH_HOLDERS_MS = 60_000;

export async function start(options: StartOptions): Promise<void> {
  const environment = readEnvironment();
  const settings = parseSettings(environment);
  const logger = createLogger(settings);
  for (const warning of settingsWarnings(environment)) logger.warn(warning);
  const stops: Stop[] = [];
  async function stopAll(): Promise<void> {
    for (const stop of stops.splice(0).reverse()) await stop();
  }

  // Left alone, V8 lets garbage grow to three times the live heap under load.
  setFlagsFromString("--heap-growing-percent=50");
  onStopSignal(async () => {
    logger.info("Stopping");
    await stopAll();
  });
  // The log may be a file on a disk that fills up. Losing its lines is better than crashing.
  process.stderr.on("error", () => {});
  // What Next and other libraries print goes into the log, since standard output is for results.
  const levels = { log: "info", warn: "warn", error: "error" } as const;
  for (const method of ["log", "warn", "error"] as const)
    console[method] = (...parts) => logger[levels[method]](format(...parts));
  try {
    const url = await startParts(options, { settings, logger, onStop: (stop) => stops.push(stop) });
    process.stdout.write(`Ready: ${url}\n`);
  } catch (error) {
    await stopAll();
    if (!isWriteFailure(error)) throw error;
    throw new Error(`${CANNOT_WRITE} Make room, and start it again. (${explain(error)})`, { cause: error });
  }
}

async function startParts(options: StartOptions, { settings, logger, onStop }: Run): Promise<string> {
  const { host, dev = false } = options;
  const { DATABASE_URL, HERMES_PUBLIC_URL } = settings;
  const port = portSchema.safeParse(options.port ?? settings.A2A_PORT).data;
  if (port === undefined) throw new Error(`--port must be a number from 0 to 65535, not "${options.port}".`);
  const choice = chooseNetwork(options.network);

  const door = await listen({
    host,
    port,
    dev,
    logger,
    publicUrl: HERMES_PUBLIC_URL,
    proxies: settings.HERMES_TRUSTED_PROXIES,
    walletConnect: settings.WALLETCONNECT_PROJECT_ID !== undefined,
  });
  onStop(() => door.close());
  // Behind a proxy, only the demo agents call this port.
  if (choice.kind === "local" || !HERMES_PUBLIC_URL) await assertFetchable(door.url);
  const folder = dataFolderOf(choice, options.data);
  const writesToFolder = choice.kind === "local" || !DATABASE_URL;
  if (writesToFolder) onStop(holdDataFolder(folder));
  await checkData({ folder, local: choice.kind === "local", settings });
  const writes = new WriteWatch(writesToFolder ? folder : undefined, reporter(logger, "database"));
  const { db, pool } = DATABASE_URL
    ? await openPostgres(DATABASE_URL)
    : { db: await openDatabase(join(folder, FILES.database), writes.onWriteFailure), pool: undefined };
  onStop(() => db.destroy());

  const network = await openNetwork(choice, { folder, db, settings, logger });
  onStop(() => network.stop?.());
  const { facts, blobs, local, rpc, faucet, checkBlobs } = network;
  if ((await settleFact(db, "network", facts.networkId)) !== facts.networkId)
    throw new Error(
      pool
        ? "The database in DATABASE_URL belongs to another network. Give every instance the same --network."
        : `The data in ${folder} belongs to another network. Choose another folder with --data.`,
    );
  const secret = settings.HERMES_SECRET ?? secretOf(folder);
  if ((await adoptSecret(db, secret)).changed) logger.warn(OTHER_SECRET);
  if (allowedNames({ facts, settings }).length === 0)
    logger.warn("HERMES_ALLOWED_NAMES is not set, so no name can send or host an endpoint.");
  logger.info({ network: facts.name, database: pool ? "PostgreSQL" : "SQLite", folder }, "Starting");

  const a2a = await startHost({ db, pool, logger, ledger: network, settings, secret, door });
  onStop(a2a.stop);
  const chain = new ChainWatch(network, reporter(logger, "chain"));
  const holderOf = withLastKnown(a2a.holderOf, chain);
  const checkHealth = healthCheck({
    database: () => writes.check(db),
    chain: async () => (await chain.check()) || Promise.reject(new ChainUnavailableError()),
    blobs: checkBlobs,
  });
  const rounds = new Rounds(reporter(logger, "names"));
  rounds.every(REFRESH_HOLDERS_MS, () => refreshHolders(db, holderOf));
  onStop(() => rounds.stop());
  const context = { db, blobs, secret, facts, rpc, faucet, chain, checkHealth, settings, logger };
  provideContext({ ...context, sessions: new SessionStore(db), host: { ...a2a, holderOf } });
  const handler = await startNext(door, dev);
  // Stop taking requests before stopping the services. A caller that is still waiting gets its task's id.
  onStop(() => {
    a2a.log.signals.close();
    return door.close();
  });

  const { url } = door;
  const house = {
    defaultAgent: a2a.defaultAgent,
    trustsLoopback: isLocalNetwork(facts) || settings.HERMES_TRUST_LOOPBACK,
  };
  const onError = (agent: string, error: unknown) => logger.error({ agent }, explain(error));
  await door.open(handler, house, async () => {
    const publicUrl = HERMES_PUBLIC_URL ?? url;
    if (local) await startDemoAgents({ local, blobs, folder, url, publicUrl, onError }, onStop);
  });
  return url;
}

/** The Fetch standard blocks the ports of some other protocols, such as 4190 and 6000. */
async function assertFetchable(url: string): Promise<void> {
  const blocked = await fetch(url, { method: "HEAD", signal: AbortSignal.timeout(1000) }).then(
    () => false,
    (error: unknown) => hasCause(error, (cause) => Reflect.get(cause, "message") === "bad port"),
  );
  if (blocked)
    throw new Error(
      `Browsers and Node's fetch refuse to connect to port ${new URL(url).port}. Choose another with --port.`,
    );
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
