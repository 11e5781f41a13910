import { once } from "node:events";
import { sleep } from "@/lib/network/retry";
import { raceTimeout } from "@/lib/network/timeout";
import { type TurnContext, TurnError, type TurnResult } from "../../backend";
import type { PooledProcess } from "./process-pool";
import { describeExit, type ProcessTree, type Program, spawnProcessTree } from "./process-tree";
import { readLogLines, TurnLog } from "./program-log";
import { parseFrames, WORKER_PROTOCOL_VERSION, type WorkerFrame } from "./rpc-frames";
import type { ProgramInput } from "./turn-folder";

const HELLO_TIMEOUT_SECONDS = 30;
/** How long a worker gets to exit after a cancel, or after its stdin closes. */
const SHUTDOWN_GRACE_MS = 1000;

type OpenTurn = TurnContext & { resolve(finish: TurnResult): void };

/** One long-lived process, which takes one turn at a time. */
export class RpcWorker implements PooledProcess {
  /** Rejects with the reason once the worker can take no more turns. */
  readonly #reading: Promise<never>;
  readonly #tree: ProcessTree;
  #turn: OpenTurn | undefined;
  #log: TurnLog | undefined;
  #ending: Promise<void> | undefined;

  constructor(readonly program: Program) {
    this.#tree = spawnProcessTree(program);
    readLogLines(this.#tree.child.stderr, program, (lines) => this.#log?.add(lines));
    this.#write({ type: "hello", version: WORKER_PROTOCOL_VERSION });
    this.#reading = this.#read();
    this.#reading.catch(() => this.end());
  }

  canTake(): boolean {
    return this.#ending === undefined;
  }

  async runTurn(input: ProgramInput, turnContext: TurnContext): Promise<TurnResult> {
    const { signal, send } = turnContext;
    const { taskId, contextId, from, biome, instructions, history, prompt, parts } = input;
    const { files, outputDir } = input.folder;
    const finished = new Promise<TurnResult>((resolve) => {
      this.#turn = { ...turnContext, resolve };
    });
    this.#log = new TurnLog(send, this.program);
    const cancelled = once(signal, "abort").then(() => Promise.reject(signal.reason));
    this.#write({
      type: "turn",
      taskId,
      contextId,
      from,
      biome,
      instructions,
      history,
      prompt,
      parts,
      files,
      outputDir,
    });
    try {
      return await Promise.race([finished, this.#reading, cancelled]);
    } catch (error) {
      await this.end({ cancel: signal.aborted });
      throw error;
    } finally {
      this.#turn = undefined;
      // Log lines written just before the last frame may still be in the stderr pipe.
      await new Promise(setImmediate);
      this.#log?.end();
      this.#log = undefined;
    }
  }

  /** Closes the worker's stdin, and kills its process tree after a grace period. */
  end({ cancel = false } = {}): Promise<void> {
    const { child, end } = this.#tree;
    this.#ending ??= end(async () => {
      if (cancel) this.#write({ type: "cancel" });
      child.stdin.end();
      const running = child.exitCode === null && child.signalCode === null;
      if (running)
        await once(child, "exit", { signal: AbortSignal.timeout(SHUTDOWN_GRACE_MS) }).catch(() => {});
    });
    return this.#ending;
  }

  #write(frame: object): void {
    this.#tree.child.stdin.write(`${JSON.stringify(frame)}\n`);
  }

  async #read(): Promise<never> {
    const { child } = this.#tree;
    const exited = once(child, "exit");
    const frames = parseFrames(child.stdout.setEncoding("utf8"));
    // The worker's children may keep its stdout open after it exits.
    const gone = exited.then(() => sleep(SHUTDOWN_GRACE_MS));
    const reading = (async () => {
      const first = await raceTimeout(1000 * HELLO_TIMEOUT_SECONDS, frames.next());
      if (!first)
        throw new TurnError(`The worker did not say hello within ${HELLO_TIMEOUT_SECONDS} seconds.`);
      if (!first.done) assertHello(first.value);
      for await (const frame of frames) this.#handleFrame(frame);
    })();
    await Promise.race([reading, gone]);
    const [code, killedBy] = (await raceTimeout(SHUTDOWN_GRACE_MS, exited)) ?? [];
    const how = code === undefined ? "closed its output" : describeExit(code, killedBy);
    throw new TurnError(`The worker ${how} before it finished the turn.`);
  }

  async #askOwner(turn: OpenTurn, { id, text, tool }: WorkerFrame & { type: "approval" }): Promise<void> {
    const approved = await turn.approve({ title: tool || "An action", text, tool: tool || undefined });
    if (this.#turn === turn) this.#write({ type: "decision", id, approved });
  }

  #handleFrame(frame: WorkerFrame): void {
    const turn = this.#turn;
    if (!turn || frame.type === "hello") throw new TurnError(`The worker wrote ${frame.type} out of turn.`);
    const { type } = frame;
    if (type === "artifact") turn.send(frame);
    else if (type === "usage") turn.trace.addUsage(frame);
    else if (type === "approval") void this.#askOwner(turn, frame);
    else if (type === "progress") turn.send({ type, text: frame.text });
    else if (type === "delta") turn.send({ type: "text", text: frame.text });
    else {
      this.#turn = undefined;
      if (type === "failed") turn.resolve({ state: type, reason: frame.reason });
      else turn.resolve({ state: type === "done" ? "completed" : type, text: frame.text ?? "" });
    }
  }
}

function assertHello(frame: WorkerFrame): void {
  if (frame.type !== "hello")
    throw new TurnError(`The worker's first frame must be hello, not ${frame.type}.`);
  if (frame.version !== WORKER_PROTOCOL_VERSION)
    throw new TurnError(
      `The worker speaks version ${frame.version} of the protocol, and this runner version ${WORKER_PROTOCOL_VERSION}.`,
    );
}
