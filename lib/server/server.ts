// Puts the server together. Nothing else in `lib/server` imports this file.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Pool } from "pg";
import { getBlockPollMs, hostedDemoAgents, isLocalNetwork } from "@/lib/network/config";
import { hasCause } from "@/lib/network/errors";
import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import { pruneActivity } from "./activity/write";
import { createRateLimiters } from "./auth/rate-limits";
import { SessionStore } from "./auth/session-store";
import { createInheritedAddressCheck } from "./chain/inherited-address";
import { withLastKnownFallback } from "./chain/last-known";
import { createOwnerLookup, refreshNameOwners } from "./chain/name-owners";
import { ChainOutageDetector } from "./chain/outage-detector";
import { getAllowedNames } from "./config/allowed-names";
import { getChatApiUrls, homeChannelFromSettings } from "./config/home-channel";
import { createErrorReporter, type Logger } from "./config/logger";
import type { ServerSettings } from "./config/settings";
import { type ServerContext, setServerContext } from "./context";
import { verifyDataFolder } from "./db/data-check";
import { DATA_FILES, loadOrCreateSecret, lockDataFolder } from "./db/data-folder";
import { type Database, openDatabase } from "./db/database";
import { adoptSecret, SECRET_CHANGED_WARNING } from "./db/instances";
import { setMetadataOnce } from "./db/metadata";
import { openPostgres } from "./db/postgres";
import { DatabaseWriteCheck } from "./db/write-check";
import { createChainWatcher, findParties } from "./events/chain-watcher";
import { OpenStreams } from "./events/open-streams";
import { withFastPath } from "./fast-path";
import { pauseAsyncContextWhenIdle } from "./http/async-context";
import { createHealthCheck } from "./http/health";
import { type HttpHandler, type HttpServer, startHttpServer } from "./http/server";
import { PeriodicJobs } from "./jobs/periodic-jobs";
import { indexInBackground, queueUnindexed } from "./jobs/search-indexer";
import {
  cancelUnansweredTasks,
  createDeadlineJob,
  pruneExpired,
  resetTaskDeadlines,
} from "./jobs/task-maintenance";
import type { NetworkChoice } from "./networks/choice";
import { joinNetwork } from "./networks/joined";
import type { NetworkProvider } from "./networks/provider";
import { openPublicNetwork } from "./networks/public";
import { watchRunners } from "./notifications/alerts";
import { HomeChannels } from "./notifications/home-channels";
import { createNotificationWorker } from "./notifications/notification-worker";
import { createWebhookWorker } from "./notifications/webhook-worker";
import { createOutboundTaskWorker } from "./peers/outbound-task-worker";
import { relaySignals } from "./tasks/signal-relay";
import { pruneTaskFiles } from "./tasks/task-files";
import { TaskLog } from "./tasks/task-log";

const DAY_MS = 86_400_000;
const REFRESH_OWNERS_MS = 60_000;

export type ServerOptions = {
  host: string;
  port: number;
  dev?: boolean;
  choice: NetworkChoice;
  folder: string;
  settings: ServerSettings;
  logger: Logger;
  /** Registers a clean-up step. The caller runs them in reverse order, also after a failed start. */
  onStop(stop: () => unknown): void;
  openLocalNetwork(db: Database, options: ServerOptions): Promise<NetworkProvider>;
};

/** `pool` is set on PostgreSQL, where other instances may share the database. */
type Storage = { db: Database; pool?: Pool; checkWrites(): Promise<unknown> };

type Resources = Storage & { httpServer: HttpServer; network: NetworkProvider; secret: string };

/** Resolves to the console's URL once it is ready. */
export async function startServer(options: ServerOptions): Promise<string> {
  const { dev = false, choice, folder, settings, logger, onStop } = options;
  const httpServer = await startHttpServer({
    ...options,
    dev,
    publicUrl: settings.HERMES_PUBLIC_URL,
    proxies: settings.HERMES_TRUSTED_PROXIES,
    walletConnect: settings.WALLETCONNECT_PROJECT_ID !== undefined,
  });
  onStop(() => httpServer.close());
  const { url } = httpServer;
  // Behind a proxy, only the demo agents call this port.
  if (choice.kind === "local" || !settings.HERMES_PUBLIC_URL) await assertFetchable(url);

  const storage = await openStorage(options);
  const network = await openNetwork(options, storage);
  const { config } = network;
  const secret = settings.HERMES_SECRET ?? loadOrCreateSecret(folder);
  if ((await adoptSecret(storage.db, secret)).changed) logger.warn(SECRET_CHANGED_WARNING);
  if (getAllowedNames({ config, settings }).length === 0)
    logger.warn("HERMES_ALLOWED_NAMES is not set, so no name can send or host an endpoint.");
  logger.info({ network: config.name, database: storage.pool ? "PostgreSQL" : "SQLite", folder }, "Starting");

  const resources = { ...storage, httpServer, network, secret };
  const context = createContext(options, resources);
  await startJobs(options, resources, context);
  setServerContext(context);
  const handler = withFastPath(await startNext(httpServer, dev));
  // Stop taking requests before stopping the jobs. A caller that is still waiting gets its task's id.
  onStop(() => {
    context.taskLog.signals.close();
    return httpServer.close();
  });

  const trustsLoopback = isLocalNetwork(config) || settings.HERMES_TRUST_LOOPBACK;
  await httpServer.open(handler, { defaultAgent: context.defaultAgent, trustsLoopback }, async () =>
    network.startAgents?.({ url, publicUrl: settings.HERMES_PUBLIC_URL ?? url }),
  );
  return url;
}

async function openStorage({ choice, folder, settings, logger, onStop }: ServerOptions): Promise<Storage> {
  const { DATABASE_URL } = settings;
  const local = choice.kind === "local";
  const writtenFolder = local || !DATABASE_URL ? folder : undefined;
  if (writtenFolder) onStop(lockDataFolder(folder));
  await verifyDataFolder({ folder, local, settings });
  const writes = new DatabaseWriteCheck(writtenFolder, createErrorReporter(logger, "database"));
  const opened = DATABASE_URL
    ? await openPostgres(DATABASE_URL)
    : { db: await openDatabase(join(folder, DATA_FILES.database), writes.onWriteFailure) };
  onStop(() => opened.db.destroy());
  return { ...opened, checkWrites: () => writes.check(opened.db) };
}

async function openNetwork(options: ServerOptions, { db, pool }: Storage): Promise<NetworkProvider> {
  const { choice, folder, settings, logger, onStop } = options;
  let network: NetworkProvider;
  if (choice.kind === "local") network = await options.openLocalNetwork(db, options);
  else if (choice.kind === "joined") network = await joinNetwork(choice.url, settings);
  else network = await openPublicNetwork(choice, { db, settings, logger });
  onStop(() => network.stop?.());
  if (choice.kind === "joined") await network.checkBlobs();
  const { networkId } = network.config;
  if ((await setMetadataOnce(db, "network", networkId)) === networkId) return network;
  throw new Error(
    pool
      ? "The database in DATABASE_URL belongs to another network. Give every instance the same --network."
      : `The data in ${folder} belongs to another network. Choose another folder with --data.`,
  );
}

function createContext(
  { settings, logger }: ServerOptions,
  { db, pool, checkWrites, httpServer, network, secret }: Resources,
): ServerContext {
  const { config, rpc, blobs, faucet } = network;
  const defaultAgent = settings.A2A_AGENT ?? hostedDemoAgents(config)[0];
  const channel = homeChannelFromSettings(settings);
  const fixed = defaultAgent && channel ? { agent: defaultAgent, channel } : undefined;
  const isPrivate = httpServer.onLoopback && !settings.HERMES_PUBLIC_URL;
  const egress = { allowPrivate: settings.A2A_ALLOW_PRIVATE_PEERS ?? isPrivate };
  const chainOutage = new ChainOutageDetector(network, createErrorReporter(logger, "chain"));
  return {
    config,
    rpc,
    blobs,
    faucet,
    db,
    secret,
    settings,
    logger,
    defaultAgent,
    egress,
    chainOutage,
    readSectorPrice: network.readSectorPrice,
    taskLog: new TaskLog(db, { secret, fixedHomeAgent: fixed?.agent }),
    homeChannels: new HomeChannels({ db, secret, egress, fixed, apis: getChatApiUrls(settings) }),
    sessions: new SessionStore(db),
    limits: createRateLimiters(settings, pool),
    openStreams: new OpenStreams(),
    lookUpOwner: withLastKnownFallback(createOwnerLookup(network), chainOutage),
    isInherited: createInheritedAddressCheck(network),
    whenClosed: httpServer.whenClosed,
    checkHealth: createHealthCheck({
      database: checkWrites,
      chain: async () => (await chainOutage.check()) || Promise.reject(new ChainUnavailableError()),
      blobs: network.checkBlobs,
    }),
  };
}

/** Starts the background work, such as deadlines, webhooks and outbound tasks. */
async function startJobs(
  { settings, logger, onStop }: ServerOptions,
  { db, pool, httpServer, network }: Resources,
  { taskLog, egress, homeChannels, lookUpOwner }: ServerContext,
): Promise<void> {
  const deadlineMs = 1000 * settings.A2A_TASK_DEADLINE;
  const retentionMs = DAY_MS * settings.A2A_RETENTION_DAYS;
  const enforceDeadlines = createDeadlineJob(taskLog, deadlineMs);
  await (pool ? enforceDeadlines() : resetTaskDeadlines(taskLog));
  await queueUnindexed(db);

  const onError = createErrorReporter(logger, "tasks");
  const publicUrl = settings.HERMES_PUBLIC_URL ?? httpServer.url;
  const workers = [
    createWebhookWorker(taskLog, { onError }),
    createOutboundTaskWorker(taskLog, { chain: network, egress, onError }),
    createNotificationWorker(taskLog, { homeChannels, publicUrl, onError }),
  ];
  const jobs = new PeriodicJobs(onError);
  jobs.every(Math.min(1000, deadlineMs / 10), enforceDeadlines);
  jobs.every(Math.min(60_000, Math.max(500, retentionMs / 2)), async () => {
    await cancelUnansweredTasks(taskLog, retentionMs);
    await pruneExpired(taskLog, retentionMs);
    await pruneActivity(db, retentionMs);
    await pruneTaskFiles(db, retentionMs);
  });
  jobs.every(2000, () => watchRunners(taskLog));
  jobs.every(1000, () => indexInBackground(db, jobs.signal));
  for (const worker of workers) jobs.every(1000, () => worker.watch());
  if (pool) jobs.every(500, () => relaySignals(taskLog.signals, pool, jobs.signal));
  if (network.onBlock)
    onStop(network.onBlock((logs) => taskLog.signals.emit("block", findParties(network, logs))));
  else jobs.every(getBlockPollMs(network.config), createChainWatcher(network, taskLog.signals));
  jobs.every(REFRESH_OWNERS_MS, () => refreshNameOwners(db, lookUpOwner));
  onStop(async () => {
    await Promise.all([jobs.stop(), ...workers.map((worker) => worker.stop())]);
    await taskLog.idle();
  });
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
  const wrap = dev ? undefined : pauseAsyncContextWhenIdle();
  const { default: next } = await import("next");
  const dir = dev ? process.cwd() : fileURLToPath(new URL("web", import.meta.url));
  const { hostname, port } = new URL(url);
  const app = next({ dev, dir, hostname, port: Number(port || 80), httpServer: server, quiet: !dev });
  await app.prepare();
  const handler = app.getRequestHandler();
  return wrap?.(handler) ?? handler;
}
