import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Assignment, Backend, Finish, Workbench } from "../backend";
import { onNotes, withLastNote } from "./notes";
import { describeExit, type Program, startTree } from "./process-tree";

/** After the program has exited, what it left running is ended once it has been silent for this long. */
const LINGER_MS = 1000;

/** One process a turn: the prompt goes in, the reply comes out, and standard error is progress. */
export async function commandBackend(program: Program, stateFolder: string): Promise<Backend> {
  const turns = resolve(stateFolder, "turns");
  // A runner that was killed has left its turns' decrypted texts here.
  await rm(turns, { recursive: true, force: true });
  await mkdir(turns, { mode: 0o700 });
  return {
    async take(assignment, workbench) {
      const folder = await mkdtemp(join(turns, "turn-"));
      try {
        const env = { ...program.env, ...(await layOut(folder, assignment)) };
        workbench.signal.throwIfAborted();
        return await runProcess({ ...program, env }, assignment.prompt, workbench);
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}

/** Writes what is passed apart from the prompt, and gives the variables that point to it. */
async function layOut(
  folder: string,
  { taskId, contextId, from, biome, instructions, history, parts }: Assignment,
): Promise<Program["env"]> {
  const env = {
    HERMES_TASK_ID: taskId,
    HERMES_CONTEXT_ID: contextId,
    HERMES_FROM: from,
    HERMES_BIOME: biome,
    HERMES_INSTRUCTIONS_FILE: join(folder, "instructions.md"),
    HERMES_HISTORY_FILE: join(folder, "history.json"),
    HERMES_FILES_DIR: join(folder, "files"),
  };
  await writeFile(env.HERMES_INSTRUCTIONS_FILE, instructions);
  await writeFile(env.HERMES_HISTORY_FILE, JSON.stringify(history));
  await mkdir(env.HERMES_FILES_DIR);
  const files = parts.filter((part) => part.raw !== undefined);
  for (const [index, { raw = "", filename = "file" }] of files.entries()) {
    // The caller chose the name, so only plain characters of it are kept.
    const name = `${index + 1}-${filename.replace(/[^\w.-]+/g, "_").slice(-100)}`;
    await writeFile(join(env.HERMES_FILES_DIR, name), raw, "base64");
  }
  return env;
}

async function runProcess(program: Program, prompt: string, { signal, send }: Workbench): Promise<Finish> {
  const { child, end } = startTree(program);
  let lastNote = "";
  let writing = true;
  child.stdin.end(prompt);
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    writing = true;
    send({ type: "text", text });
  });
  onNotes(child.stderr, (line) => {
    lastNote = line;
    send({ type: "progress", text: line });
  });
  const closed = new Promise<true>((done) => child.once("close", () => done(true)));
  try {
    const [code, killedBy] = await once(child, "exit", { signal });
    do writing = false;
    while (
      !(await Promise.race([closed, sleep(LINGER_MS, false, { ref: false })])) &&
      writing &&
      !signal.aborted
    );
    if (code === 0) return { state: "completed" };
    return {
      state: "failed",
      reason: withLastNote(`The program ${describeExit(code, killedBy)}.`, lastNote),
    };
  } finally {
    await end();
  }
}
