import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";

/**
 * Reads a process group and a folder, and then waits for the line that releases them. If its input ends first,
 * which it does however the runner dies, it kills the group and removes the folder. `%b` restores line breaks.
 */
const SCRIPT = `
while read -r group && IFS= read -r folder; do
  read -r _ && continue
  kill -s KILL -- "-$group"
  [ -z "$folder" ] || rm -rf -- "$(printf %b "$folder")"
done`;

/** Starting a process takes as long as a quick turn, so a few watchdogs are kept for later turns. */
const MAX_IDLE = 4;
const idle = new Set<ChildProcess>();

function startWatchdog(): ChildProcess {
  const watchdog = spawn("/bin/sh", ["-c", SCRIPT], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  const forget = () => idle.delete(watchdog);
  watchdog.on("error", forget).on("exit", forget).unref();
  (watchdog.stdin as Socket | undefined)?.on("error", forget).unref();
  return watchdog;
}

/** Has the group killed and the folder removed if this process dies. Returns the function that calls it off. */
export function watchProcessGroup(group: number, folder: string): () => void {
  const [watchdog = startWatchdog()] = idle;
  idle.delete(watchdog);
  watchdog.stdin?.write(`${group}\n${folder.replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}\n`);
  let isReleased = false;
  return () => {
    if (isReleased) return;
    isReleased = true;
    watchdog.stdin?.write("\n");
    const isAlive = watchdog.pid !== undefined && watchdog.exitCode === null && watchdog.signalCode === null;
    if (isAlive && idle.size < MAX_IDLE) idle.add(watchdog);
    else watchdog.stdin?.end();
  };
}
