import { randomUUID } from "node:crypto";
import type { Agent } from "@/lib/client/agent";
import type { ConsoleSession } from "@/lib/network/console-session";
import type { Journal } from "./journal";
import { SealedDoor, type SealedOptions } from "./sealed/sealed-door";
import type { Spool } from "./tasks/spool";
import { TaskDoor } from "./tasks/task-door";
import { Turns, type TurnsOptions } from "./turns";

/** How long a runner that is leaving goes on trying to send its replies. */
const PARTING_MS = 4000;

type Options = TurnsOptions & {
  agent: Agent;
  session: ConsoleSession;
  journal: Journal;
  spool?: Spool;
  /** Without it, the runner answers A2A tasks only. */
  sealed?: SealedOptions;
};

export type Runner = {
  /** Whether the agent's A2A endpoint is on. */
  enabled: boolean;
  /** Rejects if the console turns the runner away. */
  running: Promise<void>;
  /** Fails the turns that are under way, with what they had written. It says whether all has been delivered. */
  stop(): Promise<{ delivered: boolean }>;
};

/** Puts one back end behind both of an agent's doors. */
export async function startRunner(options: Options): Promise<Runner> {
  const { journal, backend, spool } = options;
  const turns = new Turns(options);
  const tasks = new TaskDoor({ ...options, turns, name: await journal.fact("name", randomUUID) });
  const sealed = options.sealed && new SealedDoor({ ...options, ...options.sealed, turns });
  await sealed?.open();
  const { enabled } = await tasks.connect();
  return {
    enabled,
    running: tasks.run(),
    async stop() {
      turns.stop();
      await Promise.all([tasks.stop(), sealed?.stop(PARTING_MS)]);
      await backend.close?.();
      return { delivered: !spool?.inUse && !sealed?.hasUnsent };
    },
  };
}
