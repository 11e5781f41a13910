import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { raceTimeout } from "@/lib/network/timeout";
import { type Backend, failedTurn, type TurnContext, type TurnInput, type TurnResult } from "../backend";
import { describeExit, type Program, spawnProcessTree, withToolAccess } from "./program/process-tree";
import { readLogLines, TurnLog } from "./program/program-log";
import { reportUsageFile } from "./program/usage";

/** After the program exits, any children that it left are killed once stdout has been idle this long. */
const LINGER_MS = 1000;
const USAGE_FILE = "usage.json";

/** Runs one process a turn: stdin is the prompt, stdout the reply, and stderr the owner's log. */
export async function commandBackend(program: Program, stateFolder: string): Promise<Backend> {
  const turns = resolve(stateFolder, "turns");
  // A power cut may have left earlier turns' decrypted files here.
  await rm(turns, { recursive: true, force: true });
  await mkdir(turns, { mode: 0o700 });
  return {
    async runTurn(input, turnContext) {
      const folder = await mkdtemp(join(turns, "turn-"));
      try {
        const env = { ...program.env, ...(await writeTurnFiles(folder, input)) };
        const access = await turnContext.tools?.openToProgram();
        turnContext.signal.throwIfAborted();
        return await runProcess(
          withToolAccess({ ...program, env }, access),
          folder,
          input.prompt,
          turnContext,
        );
      } finally {
        await reportUsageFile(join(folder, USAGE_FILE), turnContext);
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}

/** Most file systems allow 255 bytes in a name. */
const MAX_NAME_BYTES = 200;

/** The name is untrusted, so only letters, digits, `_`, `.` and `-` are kept. A long name keeps its end. */
function safeFileName(name: string): string {
  const characters = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "_")].slice(-MAX_NAME_BYTES);
  while (Buffer.byteLength(characters.join("")) > MAX_NAME_BYTES) characters.shift();
  return characters.join("");
}

/** Writes the instructions, history and attachments, and returns the turn's environment variables. */
async function writeTurnFiles(folder: string, input: TurnInput): Promise<Program["env"]> {
  const { taskId, contextId, from, biome, instructions, history, parts } = input;
  const env = {
    HERMES_TASK_ID: taskId,
    HERMES_CONTEXT_ID: contextId,
    HERMES_FROM: from,
    HERMES_BIOME: biome,
    HERMES_INSTRUCTIONS_FILE: join(folder, "instructions.md"),
    HERMES_HISTORY_FILE: join(folder, "history.json"),
    HERMES_USAGE_FILE: join(folder, USAGE_FILE),
    HERMES_FILES_DIR: join(folder, "files"),
  };
  await writeFile(env.HERMES_INSTRUCTIONS_FILE, instructions);
  await writeFile(env.HERMES_HISTORY_FILE, JSON.stringify(history));
  await mkdir(env.HERMES_FILES_DIR);
  const files = parts.filter(
    ({ raw, text, filename }) => raw !== undefined || (text !== undefined && filename),
  );
  for (const [index, { raw, text = "", filename = "file" }] of files.entries()) {
    const path = join(env.HERMES_FILES_DIR, `${index + 1}-${safeFileName(filename)}`);
    await writeFile(path, raw === undefined ? text : Buffer.from(raw, "base64"));
  }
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
