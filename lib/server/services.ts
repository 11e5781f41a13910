import type { Pool } from "pg";
import type { EgressPolicy } from "@/lib/a2a/guards/egress";
import { hostedDemoAgents } from "@/lib/network/config";
import type { ChainClient } from "@/lib/network/network";
import { OpenCalls } from "./a2a/open-calls";
import { createRateLimiters, type RateLimiters } from "./auth/rate-limits";
import { createInheritedAddressCheck, type InheritedAddressCheck } from "./chain/inherited-address";
import { createOwnerLookup, type NameOwnerLookup } from "./chain/name-owners";
import { getChatApiUrls, homeChannelFromSettings } from "./config/home-channel";
import { createErrorReporter, type Logger } from "./config/logger";
import type { ServerSettings } from "./config/settings";
import type { Database } from "./db/database";
import type { HttpServer } from "./http/server";
import { PeriodicJobs } from "./jobs/periodic-jobs";
import { indexInBackground, queueUnindexed } from "./jobs/search-indexer";
import {
  cancelUnansweredTasks,
  createDeadlineJob,
  pruneExpired,
  resetDeadlines,
} from "./jobs/task-maintenance";
import { HomeChannels } from "./notifications/home-channels";
import { createNotificationWorker } from "./notifications/notification-worker";
import { createWebhookWorker } from "./notifications/webhook-worker";
import { createOutboundTaskWorker } from "./peers/outbound-task-worker";
import { relaySignals } from "./tasks/signal-relay";
import { TaskLog } from "./tasks/task-log";

const DAY_MS = 86_400_000;

/** The long-lived services and settings that the A2A routes share. */
export type Services = {
  log: TaskLog;
  lookUpOwner: NameOwnerLookup;
  isInherited: InheritedAddressCheck;
  defaultAgent: string | undefined;
  settingsToken: string | undefined;
  replyWindow: number;
  callTimeout: number;
  deadlineMs: number;
  /** Which IP addresses outbound calls to peers may connect to. */
  egress: EgressPolicy;
  homeChannels: HomeChannels;
  limits: RateLimiters;
  openCalls: OpenCalls;
  whenClosed: HttpServer["whenClosed"];
};

type ServicesOptions = {
  db: Database;
  /** Set on PostgreSQL, where other instances may share the database. */
  pool?: Pool;
  logger: Logger;
  chain: ChainClient;
  settings: ServerSettings;
  secret: string;
  server: Pick<HttpServer, "url" | "onLoopback" | "whenClosed">;
};

/** Opens the task log and starts the background jobs, such as deadlines, webhooks and outbound tasks. */
export async function startServices({
  db,
  pool,
  logger,
  chain,
  settings,
  secret,
  server,
}: ServicesOptions): Promise<Services & { stop(): Promise<void> }> {
  const defaultAgent = settings.A2A_AGENT ?? hostedDemoAgents(chain.config)[0];
  const channel = homeChannelFromSettings(settings);
  const fixed = defaultAgent && channel ? { agent: defaultAgent, channel } : undefined;
  const egress = {
    allowPrivate: settings.A2A_ALLOW_PRIVATE_PEERS ?? (server.onLoopback && !settings.HERMES_PUBLIC_URL),
  };
  const homeChannels = new HomeChannels({ db, secret, egress, fixed, apis: getChatApiUrls(settings) });
  const log = new TaskLog(db, { secret, fixedHomeAgent: fixed?.agent });
  const deadlineMs = 1000 * settings.A2A_TASK_DEADLINE;
  const retentionMs = DAY_MS * settings.A2A_RETENTION_DAYS;
  const enforceDeadlines = createDeadlineJob(log, deadlineMs);
  await (pool ? enforceDeadlines() : resetDeadlines(log));
  await queueUnindexed(db);

  const onError = createErrorReporter(logger, "tasks");
  const jobs = new PeriodicJobs(onError);
  const { signal } = jobs;
  const workers = [
    createWebhookWorker(log, { onError }),
    createOutboundTaskWorker(log, { chain, egress, onError }),
    createNotificationWorker(log, {
      homeChannels,
      publicUrl: settings.HERMES_PUBLIC_URL ?? server.url,
      onError,
    }),
  ];
  jobs.every(Math.min(1000, deadlineMs / 10), enforceDeadlines);
  jobs.every(Math.min(60_000, Math.max(500, retentionMs / 2)), () =>
    cancelUnansweredTasks(log, retentionMs).then(() => pruneExpired(log, retentionMs)),
  );
  jobs.every(1000, () => indexInBackground(db, signal));
  for (const worker of workers) jobs.every(1000, () => worker.watch());
  if (pool) jobs.every(500, () => relaySignals(log.signals, pool, signal));

  return {
    log,
    lookUpOwner: createOwnerLookup(chain),
    isInherited: createInheritedAddressCheck(chain),
    defaultAgent,
    egress,
    homeChannels,
    callTimeout: settings.A2A_CALL_TIMEOUT,
    settingsToken: settings.A2A_AUTH_TOKEN,
    replyWindow: settings.A2A_REPLY_WINDOW,
    deadlineMs,
    limits: createRateLimiters(settings, pool),
    openCalls: new OpenCalls(),
    whenClosed: server.whenClosed,
    async stop() {
      await Promise.all([jobs.stop(), ...workers.map((worker) => worker.stop())]);
      await log.idle();
    },
  };
}
