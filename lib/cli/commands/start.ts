import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { format } from "node:util";
import { setFlagsFromString } from "node:v8";
import { startDemoAgents } from "@/lib/localnet/demo/agents";
import { isLocalNetwork } from "@/lib/network/config";
import { formatError, hasCause } from "@/lib/network/errors";
import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import { SessionStore } from "@/lib/server/auth/session-store";
import { withLastKnownFallback } from "@/lib/server/chain/last-known";
import { refreshNameOwners } from "@/lib/server/chain/name-owners";
import { ChainOutageDetector } from "@/lib/server/chain/outage-detector";
import { getAllowedNames } from "@/lib/server/config/allowed-names";
import { createErrorReporter, createLogger, type Logger } from "@/lib/server/config/logger";
import {
  parseSettings,
  portSchema,
  readEnvironment,
  type ServerSettings,
  settingsWarnings,
} from "@/lib/server/config/settings";
import { setServerContext } from "@/lib/server/context";
import { verifyDataFolder } from "@/lib/server/db/data-check";
import { DATA_FILES, loadOrCreateSecret, lockDataFolder } from "@/lib/server/db/data-folder";
import { openDatabase } from "@/lib/server/db/database";
import { adoptSecret, SECRET_CHANGED_WARNING } from "@/lib/server/db/instances";
import { setMetadataOnce } from "@/lib/server/db/metadata";
import { CANNOT_WRITE_MESSAGE, isWriteFailure } from "@/lib/server/db/outages";
import { openPostgres } from "@/lib/server/db/postgres";
import { DatabaseWriteCheck } from "@/lib/server/db/write-check";
import { createHealthCheck } from "@/lib/server/http/health";
import { type HttpHandler, type HttpServer, startHttpServer } from "@/lib/server/http/server";
import { PeriodicJobs } from "@/lib/server/jobs/periodic-jobs";
import { parseNetworkOption, resolveDataFolder } from "@/lib/server/networks/choice";
import { startServices } from "@/lib/server/services";
import { openNetwork } from "../open-network";
import { onStopSignal } from "../stop-signal";

export type StartOptions = { port?: string; host: string; data?: string; network: string; dev?: boolean };

type Stop = () => unknown;

type StartContext = { settings: ServerSettings; logger: Logger; onStop(stop: Stop): void };

const REFRESH_OWNERS_MS = 60_000;

export async function startCommand(options: StartOptions): Promise<void> {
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
    const url = await startServer(options, { settings, logger, onStop: (stop) => stops.push(stop) });
    process.stdout.write(`Ready: ${url}\n`);
  } catch (error) {
    await stopAll();
    if (!isWriteFailure(error)) throw error;
    throw new Error(`${CANNOT_WRITE_MESSAGE} Make room, and start it again. (${formatError(error)})`, {
      cause: error,
    });
  }
}

async function startServer(
  options: StartOptions,
  { settings, logger, onStop }: StartContext,
): Promise<string> {
  const { host, dev = false } = options;
  const { DATABASE_URL, HERMES_PUBLIC_URL } = settings;
  const port = portSchema.safeParse(options.port ?? settings.A2A_PORT).data;
  if (port === undefined) throw new Error(`--port must be a number from 0 to 65535, not "${options.port}".`);
  const choice = parseNetworkOption(options.network);

  const httpServer = await startHttpServer({
    host,
    port,
    dev,
    logger,
    publicUrl: HERMES_PUBLIC_URL,
    proxies: settings.HERMES_TRUSTED_PROXIES,
    walletConnect: settings.WALLETCONNECT_PROJECT_ID !== undefined,
  });
  onStop(() => httpServer.close());
  // Behind a proxy, only the demo agents call this port.
  if (choice.kind === "local" || !HERMES_PUBLIC_URL) await assertFetchable(httpServer.url);
  const folder = resolveDataFolder(choice, options.data);
  const writesToFolder = choice.kind === "local" || !DATABASE_URL;
  if (writesToFolder) onStop(lockDataFolder(folder));
  await verifyDataFolder({ folder, local: choice.kind === "local", settings });
  const writes = new DatabaseWriteCheck(
    writesToFolder ? folder : undefined,
    createErrorReporter(logger, "database"),
  );
  const { db, pool } = DATABASE_URL
    ? await openPostgres(DATABASE_URL)
    : { db: await openDatabase(join(folder, DATA_FILES.database), writes.onWriteFailure), pool: undefined };
  onStop(() => db.destroy());

  const network = await openNetwork(choice, { folder, db, settings, logger });
  onStop(() => network.stop?.());
  const { config, blobs, local, rpc, faucet, checkBlobs } = network;
  if ((await setMetadataOnce(db, "network", config.networkId)) !== config.networkId)
    throw new Error(
      pool
        ? "The database in DATABASE_URL belongs to another network. Give every instance the same --network."
        : `The data in ${folder} belongs to another network. Choose another folder with --data.`,
    );
  const secret = settings.HERMES_SECRET ?? loadOrCreateSecret(folder);
  if ((await adoptSecret(db, secret)).changed) logger.warn(SECRET_CHANGED_WARNING);
  if (getAllowedNames({ config, settings }).length === 0)
    logger.warn("HERMES_ALLOWED_NAMES is not set, so no name can send or host an endpoint.");
  logger.info({ network: config.name, database: pool ? "PostgreSQL" : "SQLite", folder }, "Starting");

  const services = await startServices({
    db,
    pool,
    logger,
    chain: network,
    settings,
    secret,
    server: httpServer,
  });
  onStop(services.stop);
  const chainOutage = new ChainOutageDetector(network, createErrorReporter(logger, "chain"));
  const ownerOf = withLastKnownFallback(services.lookUpOwner, chainOutage);
  const checkHealth = createHealthCheck({
    database: () => writes.check(db),
    chain: async () => (await chainOutage.check()) || Promise.reject(new ChainUnavailableError()),
    blobs: checkBlobs,
  });
  const periodicJobs = new PeriodicJobs(createErrorReporter(logger, "names"));
  periodicJobs.every(REFRESH_OWNERS_MS, () => refreshNameOwners(db, ownerOf));
  onStop(() => periodicJobs.stop());
  const context = {
    db,
    blobs,
    secret,
    config,
    rpc,
    faucet,
    chainOutage,
    checkHealth,
    settings,
    logger,
  };
  setServerContext({
    ...context,
    sessions: new SessionStore(db),
    services: { ...services, lookUpOwner: ownerOf },
  });
  const handler = await startNext(httpServer, dev);
  // Stop taking requests before stopping the services. A caller that is still waiting gets its task's id.
  onStop(() => {
    services.log.signals.close();
    return httpServer.close();
  });

  const { url } = httpServer;
  const serverOptions = {
    defaultAgent: services.defaultAgent,
    trustsLoopback: isLocalNetwork(config) || settings.HERMES_TRUST_LOOPBACK,
  };
  const onError = (agent: string, error: unknown) => logger.error({ agent }, formatError(error));
  await httpServer.open(handler, serverOptions, async () => {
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

async function startNext({ server, url }: HttpServer, dev: boolean): Promise<HttpHandler> {
  Object.assign(process.env, { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: dev ? "development" : "production" });
  const { default: next } = await import("next");
  const dir = dev ? process.cwd() : fileURLToPath(new URL("web", import.meta.url));
  const { hostname, port } = new URL(url);
  const app = next({ dev, dir, hostname, port: Number(port || 80), httpServer: server, quiet: !dev });
  await app.prepare();
  // In development everything goes through Next, which reloads it on edits.
  return dev
    ? app.getRequestHandler()
    : (await import("@/lib/server/fast-path")).withFastPath(app.getRequestHandler());
}
