import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { raceTimeout } from "@/lib/network/timeout";
import { type Backend, failedTurn, type TurnContext, type TurnResult } from "../backend";
import { describeExit, type Program, spawnProcessTree, withToolAccess } from "./program/process-tree";
import { readLogLines, TurnLog } from "./program/program-log";
import { type ProgramInput, withTurnFolders } from "./program/turn-folder";
import { reportUsageFile } from "./program/usage";

/** After the program exits, any children that it left are killed once stdout has been idle this long. */
const LINGER_MS = 1000;

/** Runs one process a turn: stdin is the prompt, stdout the reply, and stderr the owner's log. */
export const commandBackend = (program: Program, stateFolder: string): Promise<Backend> =>
  withTurnFolders(stateFolder, {
    async runTurn(input, turnContext) {
      const own = await writeTurnFiles(input);
      const access = await turnContext.tools?.openToProgram();
      turnContext.signal.throwIfAborted();
      const ready = withToolAccess({ ...program, env: { ...program.env, ...own } }, access);
      return runProcess(ready, input.folder.path, input.prompt, turnContext).finally(() =>
        reportUsageFile(own.HERMES_USAGE_FILE, turnContext),
      );
    },
  });

/** Writes the instructions and the history, and returns the turn's environment variables. */
async function writeTurnFiles({
  taskId,
  contextId,
  from,
  biome,
  instructions,
  history,
  folder,
}: ProgramInput) {
  const env = {
    HERMES_TASK_ID: taskId,
    HERMES_CONTEXT_ID: contextId,
    HERMES_FROM: from,
    HERMES_BIOME: biome,
    HERMES_INSTRUCTIONS_FILE: join(folder.path, "instructions.md"),
    HERMES_HISTORY_FILE: join(folder.path, "history.json"),
    HERMES_USAGE_FILE: join(folder.path, "usage.json"),
    HERMES_FILES_DIR: folder.filesDir,
    HERMES_OUTPUT_DIR: folder.outputDir,
  };
  await writeFile(env.HERMES_INSTRUCTIONS_FILE, instructions);
  await writeFile(env.HERMES_HISTORY_FILE, JSON.stringify(history));
  return env;
}

async function runProcess(
  program: Program,
  folder: string,
  prompt: string,
  { signal, send }: TurnContext,
): Promise<TurnResult> {
  const { child, end } = spawnProcessTree(program, folder);
  const log = new TurnLog(send, program);
  let writing = true;
  child.stdin.end(prompt);
  // Bytes that are not text would reach the caller damaged.
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  let isText = true;
  function reply(bytes?: Buffer): void {
    writing = true;
    try {
      const text = decoder.decode(bytes, { stream: bytes !== undefined });
      if (text && isText) send({ type: "text", text });
    } catch {
      isText = false;
    }
  }
  child.stdout.on("data", reply).on("end", reply);
  readLogLines(child.stderr, program, (lines) => log.add(lines));
  const closed = new Promise<true>((done) => child.once("close", () => done(true)));
  try {
    const [code, killedBy] = await once(child, "exit", { signal });
    do writing = false;
    while (!(await raceTimeout(LINGER_MS, closed)) && writing && !signal.aborted);
    if (code !== 0) return failedTurn(`The program ${describeExit(code, killedBy)}.`);
    if (isText) return { state: "completed" };
    return failedTurn("The program wrote bytes that are not UTF-8 text, so its reply is incomplete.");
  } finally {
    await end();
    log.end();
  }
}
