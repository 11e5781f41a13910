import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { delimiter } from "node:path";
import { promisify } from "node:util";
import { sleep } from "@/lib/network/retry";
import type { ToolAccess } from "../../backend";
import { watchProcessGroup } from "./watchdog";

const KILL_GRACE_MS = 2000;

export type Program = {
  command: string;
  args: string[];
  /** The program's whole environment. Nothing is inherited. */
  env: Record<string, string | undefined>;
  /** Its working folder, if not the runner's. */
  cwd?: string;
  /** Receives all of its standard error as it arrives, for the runner's terminal. */
  onLog?(text: string): void;
  /** The caller gets the newest line of its standard error as a progress note. */
  stderrProgress?: boolean;
};

/** Lets the program run `hermes-console ask` for its turn, whether or not the command is installed. */
export function withToolAccess(program: Program, access: ToolAccess | undefined): Program {
  if (!access) return program;
  const PATH = [program.env.PATH, access.binFolder].filter(Boolean).join(delimiter);
  return { ...program, env: { ...program.env, ...access.env, PATH } };
}

export type ProcessTree = {
  child: ChildProcessWithoutNullStreams;
  /** Sends the whole tree SIGTERM, then SIGKILL. `askToExit` runs first, to let the program exit itself. */
  end(askToExit?: () => Promise<unknown>): Promise<void>;
};

/** Spawns a process-group leader, with no shell. If the runner dies, the group and `folder` are removed. */
export function spawnProcessTree({ command, args, env, cwd }: Program, folder = ""): ProcessTree {
  const child = spawn(command, args, { env: env as NodeJS.ProcessEnv, cwd, detached: true });
  // A program need not read its input.
  child.stdin.on("error", () => {});
  const { pid } = child;
  if (pid === undefined) return { child, end: async () => {} };
  const release = watchProcessGroup(pid, folder);
  return {
    child,
    async end(askToExit) {
      // List the groups first: once a parent exits, its children can no longer be traced.
      const before = askToExit ? await groupsUnder(pid) : [];
      await askToExit?.();
      await killGroups([...new Set([...before, ...(await groupsUnder(pid))])]);
      release();
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    },
  };
}

async function killGroups(groups: number[]): Promise<void> {
  signalGroups(groups, "SIGTERM");
  for (let waited = 0; waited < KILL_GRACE_MS && signalGroups(groups, 0); waited += 25) await sleep(25);
  signalGroups(groups, "SIGKILL");
}

/** Returns whether any process in the groups received the signal. */
function signalGroups(groups: number[], name: NodeJS.Signals | 0): boolean {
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
  if (!signalGroups([leader], 0)) return [];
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
