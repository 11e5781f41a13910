import type { Pool } from "pg";
import type { Reach } from "@/lib/a2a/guards/outgoing";
import { hostedDemoAgents } from "@/lib/network/descriptor";
import type { Ledger } from "@/lib/network/network";
import type { Database } from "../database";
import type { FrontDoor } from "../front-door";
import { type HolderOf, rememberHolders } from "../holders";
import { Homes } from "../home/homes";
import { Mirror } from "../home/mirror";
import { apiUrlsOf, homeChannelOf } from "../home/settings";
import { type IsInherited, inheritanceCheck } from "../inherited-address";
import { type Limits, openLimits } from "../limits";
import { type Logger, reporter } from "../logger";
import { Followers } from "../peers/followers";
import { Rounds } from "../rounds";
import { indexInBackground, queueUnindexed } from "../search/indexer";
import type { Settings } from "../settings";
import { Deliveries } from "../tasks/deliveries";
import type { Errands } from "../tasks/errands";
import { relaySignals } from "../tasks/relay";
import { TaskLog } from "../tasks/task-log";
import { deadlineKeeper, endUnanswered, prune, restartClocks } from "../tasks/upkeep";
import { OpenCalls } from "./open-calls";

const DAY_MS = 86_400_000;

/** The long-lived services and settings that the A2A routes share. */
export type Host = {
  log: TaskLog;
  holderOf: HolderOf;
  isInherited: IsInherited;
  defaultAgent: string | undefined;
  settingsToken: string | undefined;
  replyWindow: number;
  callTimeout: number;
  deadlineMs: number;
  /** Which IP addresses outbound calls to peers may connect to. */
  reach: Reach;
  homes: Homes;
  limits: Limits;
  openCalls: OpenCalls;
  whenClosed: FrontDoor["whenClosed"];
};

type Options = {
  db: Database;
  /** Set on PostgreSQL, where other instances may share the database. */
  pool?: Pool;
  logger: Logger;
  ledger: Ledger;
  settings: Settings;
  secret: string;
  door: Pick<FrontDoor, "url" | "onLoopback" | "whenClosed">;
};

/** Opens the task log and starts the background jobs, such as deadlines, webhooks and outbound tasks. */
export async function startHost({
  db,
  pool,
  logger,
  ledger,
  settings,
  secret,
  door,
}: Options): Promise<Host & { stop(): Promise<void> }> {
  const defaultAgent = settings.A2A_AGENT ?? hostedDemoAgents(ledger.facts)[0];
  const channel = homeChannelOf(settings);
  const fixed = defaultAgent && channel ? { agent: defaultAgent, channel } : undefined;
  const reach = {
    allowPrivate: settings.A2A_ALLOW_PRIVATE_PEERS ?? (door.onLoopback && !settings.HERMES_PUBLIC_URL),
  };
  const homes = new Homes({ db, secret, reach, fixed, apis: apiUrlsOf(settings) });
  const log = new TaskLog(db, { secret, mirrored: fixed?.agent });
  const deadlineMs = 1000 * settings.A2A_TASK_DEADLINE;
  const retentionMs = DAY_MS * settings.A2A_RETENTION_DAYS;
  const keepDeadlines = deadlineKeeper(log, deadlineMs);
  await (pool ? keepDeadlines() : restartClocks(log));
  await queueUnindexed(db);

  const onError = reporter(logger, "tasks");
  const rounds = new Rounds(onError);
  const { signal } = rounds;
  const errands = [
    new Deliveries(log, { secret, onError }),
    new Followers(log, { ledger, secret, reach, onError }),
    new Mirror(log, { homes, publicUrl: settings.HERMES_PUBLIC_URL ?? door.url, onError }),
  ];
  const attend = (each: Errands) =>
    log.signals.until<never>(each.topic, () => each.startDue().then(() => undefined), {
      ms: Infinity,
      everyMs: 250,
      signal,
    });
  rounds.every(Math.min(1000, deadlineMs / 10), keepDeadlines);
  rounds.every(Math.min(60_000, Math.max(500, retentionMs / 2)), () =>
    endUnanswered(log, retentionMs).then(() => prune(log, retentionMs)),
  );
  rounds.every(1000, () => indexInBackground(db, signal));
  for (const each of errands) rounds.every(1000, () => attend(each));
  if (pool) rounds.every(500, () => relaySignals(log.signals, pool, signal));

  return {
    log,
    holderOf: rememberHolders(ledger),
    isInherited: inheritanceCheck(ledger),
    defaultAgent,
    reach,
    homes,
    callTimeout: settings.A2A_CALL_TIMEOUT,
    settingsToken: settings.A2A_AUTH_TOKEN,
    replyWindow: settings.A2A_REPLY_WINDOW,
    deadlineMs,
    limits: openLimits(settings, pool),
    openCalls: new OpenCalls(),
    whenClosed: door.whenClosed,
    async stop() {
      await Promise.all([rounds.stop(), ...errands.map((each) => each.stop())]);
      await log.settled();
    },
  };
}
