import { type ConsoleSession, sessionClient } from "@/lib/api/console-session";
import type { Agent } from "@/lib/client/agent";
import type { EventHub } from "@/lib/client/events/event-hub";
import type { Settings } from "@/lib/client/settings/settings";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { ActivityLog } from "./activity/activity-log";
import { TurnScheduler, type TurnSchedulerOptions } from "./scheduler";
import type { TurnSource } from "./source";
import { MessageSource, type MessageSourceOptions } from "./sources/messages/message-source";
import { TaskSource } from "./sources/tasks/task-source";
import type { SendInBatch } from "./state/heartbeat-batcher";
import { RunnerPresence } from "./state/presence";

/** How long a stopping runner keeps trying to deliver its results. */
const SHUTDOWN_GRACE_MS = 4000;

type RunnerOptions = TurnSchedulerOptions & {
  agent: Agent;
  /** The name whose A2A endpoint it serves, if that is a team that the agent leads. */
  endpoint?: string;
  session: ConsoleSession;
  journal: SqliteStore;
  /** While it has no stream open for this agent, the runner polls. */
  events: EventHub;
  sendInBatch?: SendInBatch;
  /** Without it, the runner answers A2A tasks only. */
  sealed?: MessageSourceOptions;
  /** With it, the runner keeps a log of its turns. A team's runner is given its lead's `activity` instead. */
  readSettings?(): Promise<Settings>;
  approvalTimeoutMs?: number;
  graceMs?: number;
  heartbeatMs?: number;
  now?(): number;
  /** Receives status messages for the runner's owner. Errors go to `onError`. */
  onNotice?(text: string): void;
};

export type Runner = {
  /** Whether the agent's A2A endpoint is on. */
  enabled: boolean;
  /** Whether another runner had the lease on sealed messages when this one started. */
  standsBy: boolean;
  activity?: ActivityLog;
  /** Rejects if the console permanently refuses this runner. */
  running: Promise<void>;
  /** Begins no more turns, and resolves when the running ones have ended. */
  drain(): Promise<void>;
  /** Fails the running turns, keeping their partial output. Returns whether all results were delivered. */
  stop(reason?: string): Promise<{ delivered: boolean }>;
};

/** Connects one back end to every source of turns. */
export async function startRunner(options: RunnerOptions): Promise<Runner> {
  const { agent, session, backend, graceMs = SHUTDOWN_GRACE_MS } = options;
  const access = {
    api: sessionClient(session, agent.signer),
    agentName: options.endpoint ?? agent.identity.name,
  };
  await session.signIn(agent.signer);
  const { readSettings, heartbeatMs: syncEveryMs } = options;
  const ownLog = readSettings && new ActivityLog({ ...options, ...access, readSettings, syncEveryMs });
  const scheduler = new TurnScheduler({ activity: ownLog, ...options });
  const isBusy = () => scheduler.isBusy;
  const presence = new RunnerPresence({
    ...options,
    ...access,
    isBusy,
    wantsLease: options.sealed !== undefined,
  });
  await presence.connect();
  const context = { ...options, ...access, presence, scheduler };
  const tasks = new TaskSource(context);
  const sealed = options.sealed && new MessageSource({ ...context, ...options.sealed });
  const sources: TurnSource[] = sealed ? [sealed, tasks] : [tasks];
  async function stop(reason?: string): Promise<{ delivered: boolean }> {
    scheduler.stop(reason);
    await Promise.all(sources.map((source) => source.stop(graceMs)));
    await Promise.all([presence.leave(), ownLog?.stop(), backend.close?.()]);
    return { delivered: !sources.some((source) => source.hasUnsent) };
  }
  try {
    await ownLog?.start();
    for (const source of sources) await source.start();
  } catch (error) {
    await stop();
    throw error;
  }
  presence.start();
  return {
    enabled: tasks.isEndpointOn,
    standsBy: sealed !== undefined && !presence.roster.hasLease,
    activity: ownLog,
    running: tasks.run(),
    drain: () => scheduler.drain(),
    stop,
  };
}
