import { setTimeout as sleep } from "node:timers/promises";
import { RateLimiterMemory } from "rate-limiter-flexible";
import type { Reach } from "@/lib/a2a/guards/outgoing";
import { hostedDemoAgents } from "@/lib/network/descriptor";
import { explain } from "@/lib/network/errors";
import type { Ledger } from "@/lib/network/network";
import type { Database } from "../database";
import type { FrontDoor } from "../front-door";
import { type HolderOf, rememberHolders } from "../holders";
import { Homes } from "../home/homes";
import { Mirror } from "../home/mirror";
import { apiUrlsOf, homeChannelOf } from "../home/settings";
import { Followers } from "../peers/followers";
import type { Settings } from "../settings";
import { Deliveries } from "../tasks/deliveries";
import type { Errands } from "../tasks/errands";
import { TaskLog } from "../tasks/task-log";
import { failOverdue, prune, restartClocks } from "../tasks/upkeep";

const DAY_MS = 86_400_000;
const FAILED_SIGN_INS_A_MINUTE = 20;

/** All that the A2A routes share. */
export type Host = {
  log: TaskLog;
  holderOf: HolderOf;
  defaultAgent: string | undefined;
  /** The default agent's token from the settings. */
  settingsToken: string | undefined;
  replyWindow: number;
  callTimeout: number;
  deadlineMs: number;
  /** Which addresses an operator's peers may have. */
  reach: Reach;
  homes: Homes;
  limits: Record<"messages" | "reads" | "signIns", RateLimiterMemory>;
};

type Options = {
  db: Database;
  ledger: Ledger;
  settings: Settings;
  secret: string;
  door: Pick<FrontDoor, "url" | "onLoopback">;
};

/** Opens the task log, and keeps its deadlines, deliveries, outbound tasks and retention until it is stopped. */
export async function startHost({
  db,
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
  const log = new TaskLog(db, Date.now, fixed?.agent);
  const deadlineMs = 1000 * settings.A2A_TASK_DEADLINE;
  await restartClocks(log);

  const stopping = new AbortController();
  const { signal } = stopping;
  const onError = (error: unknown) => console.error(`Task upkeep: ${explain(error)}`);
  async function every(ms: number, round: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      await round().catch(onError);
      await sleep(ms, undefined, { signal }).catch(() => {});
    }
  }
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
  const loops = [
    every(Math.min(1000, deadlineMs / 10), () => failOverdue(log, deadlineMs)),
    every(60_000, () => prune(log, DAY_MS * settings.A2A_RETENTION_DAYS)),
    ...errands.map((each) => every(1000, () => attend(each))),
  ];

  const aMinute = (points: number) => new RateLimiterMemory({ points, duration: 60 });
  return {
    log,
    holderOf: rememberHolders(ledger),
    defaultAgent,
    reach,
    homes,
    callTimeout: settings.A2A_CALL_TIMEOUT,
    settingsToken: settings.A2A_AUTH_TOKEN,
    replyWindow: settings.A2A_REPLY_WINDOW,
    deadlineMs,
    limits: {
      messages: aMinute(settings.A2A_RATE_LIMIT),
      reads: aMinute(Math.max(6000, 100 * settings.A2A_RATE_LIMIT)),
      signIns: aMinute(FAILED_SIGN_INS_A_MINUTE),
    },
    async stop() {
      stopping.abort();
      await Promise.all([...loops, ...errands.map((each) => each.stop())]);
      await log.settled();
    },
  };
}
