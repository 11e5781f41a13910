import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Turn } from "@/lib/a2a/model/work";
import type { Backend, Finish, Workbench } from "./backend";
import { endTree } from "./process-tree";
import { pauseAfter } from "./reporter";

/** After the program has exited, what it left running is ended once it has been silent for this long. */
const LINGER_MS = 1000;
const LONGEST_LINE = 2000;
/** About a minute's worth, which outlasts a restart of the console. */
const TRIES_FOR_INSTRUCTIONS = 25;

type Options = {
  command: string;
  args: string[];
  /** All of the program's environment but the variables that describe the turn. */
  env: Record<string, string | undefined>;
  instructions(): Promise<string | undefined>;
};

/** One process a turn, with no shell: the prompt goes in, the reply comes out, and standard error is progress. */
export function commandBackend(options: Options): Backend {
  return async (turn, workbench) => {
    const folder = await mkdtemp(join(tmpdir(), "hermes-turn-"));
    try {
      const instructions = await readInstructions(options, workbench.signal);
      const env = { ...options.env, ...(await layOut(folder, turn, instructions)) };
      workbench.signal.throwIfAborted();
      return await runProcess({ ...options, env }, turn.prompt, workbench);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  };
}

async function readInstructions({ instructions }: Options, signal: AbortSignal): Promise<string> {
  for (let failures = 0; ; failures++) {
    try {
      return (await instructions()) ?? "";
    } catch (error) {
      if (failures === TRIES_FOR_INSTRUCTIONS) throw error;
      await sleep(pauseAfter(failures), undefined, { signal });
    }
  }
}

/** Writes what is passed apart from the prompt, and gives the variables that point to it. */
async function layOut(
  folder: string,
  { taskId, contextId, history, parts }: Turn,
  instructions: string,
): Promise<Record<string, string>> {
  const env = {
    HERMES_TASK_ID: taskId,
    HERMES_CONTEXT_ID: contextId,
    HERMES_INSTRUCTIONS_FILE: join(folder, "instructions.md"),
    HERMES_HISTORY_FILE: join(folder, "history.json"),
    HERMES_FILES_DIR: join(folder, "files"),
  };
  await writeFile(env.HERMES_INSTRUCTIONS_FILE, instructions);
  await writeFile(env.HERMES_HISTORY_FILE, JSON.stringify(history));
  await mkdir(env.HERMES_FILES_DIR);
  for (const [index, { raw = "", filename = "file" }] of parts
    .filter((part) => part.raw !== undefined)
    .entries()) {
    // The caller chose the name, so only plain characters of it are kept.
    const name = `${index + 1}-${filename.replace(/[^\w.-]+/g, "_").slice(-100)}`;
    await writeFile(join(env.HERMES_FILES_DIR, name), raw, "base64");
  }
  return env;
}

async function runProcess(
  { command, args, env }: Options,
  prompt: string,
  { signal, send }: Workbench,
): Promise<Finish> {
  const child = spawn(command, args, { env: env as NodeJS.ProcessEnv, detached: true });
  let lastNote = "";
  // A program need not read its input.
  child.stdin.on("error", () => {}).end(prompt);
  let writing = true;
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    writing = true;
    send({ type: "text", text });
  });
  onLines(child.stderr, (line) => {
    lastNote = line;
    send({ type: "progress", text: line });
  });
  const closed = new Promise<true>((resolve) => child.once("close", () => resolve(true)));
  try {
    const [code, killedBy] = await once(child, "exit", { signal });
    do writing = false;
    while (
      !(await Promise.race([closed, sleep(LINGER_MS, false, { ref: false })])) &&
      writing &&
      !signal.aborted
    );
    if (code === 0) return { state: "completed" };
    const how = killedBy ? `was ended by ${killedBy}` : `exited with status ${code}`;
    return { state: "failed", reason: `The program ${how}.${lastNote && ` Its last note: ${lastNote}`}` };
  } finally {
    await endTree(child);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  }
}

/** Tells the newest whole line of each chunk. Half a line could hide a secret from the redaction. */
function onLines(stream: Readable, tell: (line: string) => void): void {
  let unfinished = "";
  function take(text: string): void {
    const lines = (unfinished + text).split(/[\r\n]+/).map((line) => line.slice(0, LONGEST_LINE));
    unfinished = lines.pop() ?? "";
    const newest = lines.findLast((line) => line.trim() !== "");
    if (newest) tell(newest.trim());
  }
  stream
    .setEncoding("utf8")
    .on("data", take)
    .on("end", () => take("\n"));
}
