import { setTimeout as sleep } from "node:timers/promises";
import { RateLimiterMemory } from "rate-limiter-flexible";
import { explain } from "@/lib/network/errors";
import type { Ledger } from "@/lib/network/network";
import type { Database } from "../database";
import { type HolderOf, rememberHolders } from "../holders";
import type { Settings } from "../settings";
import { Deliveries } from "../tasks/deliveries";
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
  deadlineMs: number;
  limits: Record<"messages" | "reads" | "signIns", RateLimiterMemory>;
};

type Options = { db: Database; ledger: Ledger; settings: Settings; secret: string };

/** Opens the task log, and keeps its deadlines, webhooks and retention until it is stopped. */
export async function startHost({
  db,
  ledger,
  settings,
  secret,
}: Options): Promise<Host & { stop(): Promise<void> }> {
  const log = new TaskLog(db);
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
  const deliveries = new Deliveries(log, { secret, onError });
  const deliver = () => deliveries.startDue().then(() => undefined);
  const loops = [
    every(Math.min(1000, deadlineMs / 10), () => failOverdue(log, deadlineMs)),
    every(60_000, () => prune(log, DAY_MS * settings.A2A_RETENTION_DAYS)),
    every(1000, () => log.signals.until("webhooks", deliver, { ms: Infinity, everyMs: 500, signal })),
  ];

  const aMinute = (points: number) => new RateLimiterMemory({ points, duration: 60 });
  return {
    log,
    holderOf: rememberHolders(ledger),
    defaultAgent: settings.A2A_AGENT ?? ledger.facts.demoAgents[0],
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
      await Promise.all([...loops, deliveries.stop()]);
      await log.settled();
    },
  };
}
