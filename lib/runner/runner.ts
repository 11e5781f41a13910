import * as z from "zod";
import type { Agent } from "@/lib/client/agent";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { parseAnswer } from "@/lib/network/console-request";
import { agentPath, type ConsoleSession } from "@/lib/network/console-session";
import { type PostWork, Presence } from "./presence";
import { SealedDoor, type SealedOptions } from "./sealed/sealed-door";
import { TaskDoor } from "./tasks/task-door";
import { Turns, type TurnsOptions } from "./turns";

/** How long a stopping runner keeps trying to deliver its results. */
const PARTING_MS = 4000;

type Options = TurnsOptions & {
  agent: Agent;
  session: ConsoleSession;
  journal: SqliteStore;
  /** Without it, the runner answers A2A tasks only. */
  sealed?: SealedOptions;
  partingMs?: number;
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
  /** Rejects if the console permanently refuses this runner. */
  running: Promise<void>;
  /** Fails the running turns, keeping their partial output. Returns whether all results were delivered. */
  stop(): Promise<{ delivered: boolean }>;
};

/** Connects one back end to both sources of turns: A2A tasks and sealed messages. */
export async function startRunner(options: Options): Promise<Runner> {
  const { agent, session, backend, partingMs = PARTING_MS } = options;
  const post: PostWork = async (route, json, signal) => {
    const path = agentPath(agent.identity.name, `work/${route}`);
    return parseAnswer(z.unknown(), await session.request(agent.signer, path, { json, signal }));
  };
  await session.signIn(agent.signer);
  const presence = new Presence({ ...options, post, wantsLease: options.sealed !== undefined });
  await presence.connect();
  const turns = new Turns(options);
  const tasks = new TaskDoor({ ...options, post, presence, turns });
  const sealed = options.sealed && new SealedDoor({ ...options, ...options.sealed, presence, turns });
  await sealed?.open();
  const { enabled } = await tasks.connect();
  presence.start();
  return {
    enabled,
    standsBy: sealed !== undefined && !presence.roster.hasLease,
    running: tasks.run(),
    async stop() {
      turns.stop();
      await Promise.all([tasks.stop(partingMs), sealed?.stop(partingMs)]);
      await Promise.all([presence.leave(), backend.close?.()]);
      return { delivered: !tasks.hasUnsent && !sealed?.hasUnsent };
    },
  };
}
