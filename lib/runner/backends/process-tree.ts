import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const GRACE_MS = 2000;

const WATCHDOG = 'read _; kill -s KILL -- "-$0"; [ -z "$1" ] || rm -rf -- "$1"';

export type Program = {
  command: string;
  args: string[];
  /** All of its environment. */
  env: Record<string, string | undefined>;
};

export type ProcessTree = {
  child: ChildProcessWithoutNullStreams;
  /** Ends the program and all that it started: politely, and then not. `part` first lets it leave by itself. */
  end(part?: () => Promise<unknown>): Promise<void>;
};

/** Starts a program with no shell, as the leader of a process group. If the runner is killed, `folder` goes too. */
export function startTree({ command, args, env }: Program, folder = ""): ProcessTree {
  const child = spawn(command, args, { env: env as NodeJS.ProcessEnv, detached: true });
  // A program need not read its input.
  child.stdin.on("error", () => {});
  const { pid } = child;
  if (pid === undefined) return { child, end: async () => {} };
  // Its input closes when the runner dies, however that dies.
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, `${pid}`, folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  }).on("error", () => {});
  return {
    child,
    async end(part) {
      // Once a parent has gone, nothing leads to its children any more.
      const before = part ? await groupsUnder(pid) : [];
      await part?.();
      await endGroups([...new Set([...before, ...(await groupsUnder(pid))])]);
      watchdog.kill("SIGKILL");
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    },
  };
}

async function endGroups(groups: number[]): Promise<void> {
  signal(groups, "SIGTERM");
  for (let waited = 0; waited < GRACE_MS && signal(groups, 0); waited += 25) await sleep(25);
  signal(groups, "SIGKILL");
}

/** Says whether any process of the groups was there to get the signal. */
function signal(groups: number[], name: NodeJS.Signals | 0): boolean {
  const reached = groups.map((group) => {
    try {
      return process.kill(-group, name);
    } catch {
      return false;
    }
  });
  return reached.includes(true);
}

/** The leader's group, and any that its descendants have made for themselves. */
async function groupsUnder(leader: number): Promise<number[]> {
  if (!signal([leader], 0)) return [];
  const listing = await promisify(execFile)("ps", ["-axo", "pid=,ppid=,pgid="]).catch(() => ({ stdout: "" }));
  const rows = listing.stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const groups = new Set([leader]);
  for (const group of groups) {
    const members = new Set(rows.filter(([, , pgid]) => pgid === group).map(([pid]) => pid));
    for (const [, parent, pgid] of rows) if (pgid && members.has(parent)) groups.add(pgid);
  }
  return [...groups];
}

export const describeExit = (code: number | null, killedBy: string | null): string =>
  killedBy ? `was ended by ${killedBy}` : `exited with status ${code}`;
