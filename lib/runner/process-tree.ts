import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

const GRACE_MS = 2000;

/** Says whether any process of the group was there to get the signal. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

/** Ends a child that leads its own process group, and all that it started: politely, and then not. */
export async function endTree({ pid }: ChildProcess): Promise<void> {
  if (pid === undefined || !signalGroup(pid, "SIGTERM")) return;
  for (let waited = 0; waited < GRACE_MS && signalGroup(pid, 0); waited += 25) await sleep(25);
  signalGroup(pid, "SIGKILL");
}
