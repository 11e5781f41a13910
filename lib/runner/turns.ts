import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { remember } from "@/lib/client/remember";
import { hasCause, mayPass } from "@/lib/network/errors";
import { setAwakeTimeout } from "./awake-timeout";
import { type Backend, type Finish, type Output, type Request, TurnError } from "./backend";

const MIB = 2 ** 20;
/** At one try a second, this outlasts a restart of the console. */
const TRIES_FOR_INSTRUCTIONS = 60;
const MAX_REFUSALS = 10;

export const DISK_FULL = "The runner's disk is full or cannot be written, so it could not do this turn.";

export type TurnsOptions = {
  backend: Backend;
  concurrency: number;
  timeoutSeconds?: number;
  instructions(biome: string | undefined): Promise<string>;
  onError(error: unknown): void;
  onTurn?(request: Request, finish: Finish): void;
};

/** The callbacks and limits that a source passes with each turn. */
export type Visit = {
  /** Records the start durably. The back end runs only if this returns true, so nothing runs twice. */
  begin(abort: (reason: string) => void): Promise<boolean>;
  send(output: Output): void;
  /** Returns why this source cannot deliver an output. The output is dropped, and the turn later fails. */
  refuses?(output: Output): string | undefined;
  room: number;
};

/** Runs turns from both sources on the back end, with limited concurrency and in order within a context. */
export class Turns {
  readonly #slots: LimitFunction;
  readonly #contexts = new Map<string, { order: LimitFunction; turns: number }>();
  readonly #running = new Set<AbortController>();
  #stopped = false;
  /** Called whenever a slot may have become free. */
  onFree = () => {};

  constructor(readonly options: TurnsOptions) {
    this.#slots = pLimit(options.concurrency);
  }

  get free(): number {
    return this.options.concurrency - this.#slots.activeCount - this.#slots.pendingCount;
  }

  /** Runs `work` once all that came earlier in its context has ended. */
  inOrder<T>(contextId: string, work: () => Promise<T>): Promise<T> {
    const context = remember(this.#contexts, contextId, () => ({ order: pLimit(1), turns: 0 }));
    context.turns++;
    return context.order(work).finally(() => {
      if (--context.turns === 0) this.#contexts.delete(contextId);
    });
  }

  /** Returns `undefined` if the turn never began. */
  run(request: Request, visit: Visit): Promise<Finish | undefined> {
    const control = new AbortController();
    return this.#slots(async () => {
      if (this.#stopped) return undefined;
      this.#running.add(control);
      if (!(await visit.begin((reason) => control.abort(reason)))) return undefined;
      const finish = await this.#work(request, visit, control);
      this.options.onTurn?.(request, finish);
      return finish;
    }).finally(() => {
      this.#running.delete(control);
      this.onFree();
    });
  }

  /** Aborts the running turns, and starts no more. */
  stop(): void {
    this.#stopped = true;
    for (const turn of this.#running) turn.abort("The runner was stopped in the middle of this turn.");
  }

  async #work(request: Request, { send, refuses, room }: Visit, control: AbortController): Promise<Finish> {
    const { backend, timeoutSeconds, onError } = this.options;
    const { signal } = control;
    let bytes = 0;
    function fits(output: string): boolean {
      bytes += Buffer.byteLength(output);
      if (bytes > room) control.abort(`The output passed the limit of ${Math.round(room / MIB)} MiB.`);
      return bytes <= room;
    }
    const refusals = new Set<string>();
    function take(output: Output): void {
      const refusal = refuses?.(output);
      if (refusal === undefined) void (fits(counted(output)) && send(output));
      else if (refusals.size < MAX_REFUSALS) refusals.add(refusal);
    }
    const late = `The turn passed its time limit of ${timeoutSeconds} seconds.`;
    const cancelTimeout = timeoutSeconds
      ? setAwakeTimeout(() => control.abort(late), 1000 * timeoutSeconds)
      : undefined;
    let finish: Finish;
    try {
      const instructions = await this.#instructions(request, signal);
      signal.throwIfAborted();
      finish = await backend.take({ ...request, instructions }, { signal, send: take });
      fits(finish.text ?? "");
    } catch (error) {
      const told = error instanceof TurnError;
      if (!told && !signal.aborted) onError(error);
      finish = { state: "failed", reason: told ? error.message : reasonFor(error) };
    }
    cancelTimeout?.();
    if (signal.aborted) finish = { state: "failed", reason: String(signal.reason) };
    if (refusals.size === 0) return finish;
    return { ...finish, state: "failed", reason: [...refusals, finish.reason ?? ""].join(" ").trim() };
  }

  async #instructions({ biome }: Request, signal: AbortSignal): Promise<string> {
    for (let failures = 0; ; failures++) {
      try {
        return await this.options.instructions(biome);
      } catch (error) {
        if (!mayPass(error) || failures === TRIES_FOR_INSTRUCTIONS) throw error;
        await sleep(1000, undefined, { signal });
      }
    }
  }
}

function reasonFor(error: unknown): string {
  const full = hasCause(error, (cause) => ["ENOSPC", "EDQUOT", "EFBIG"].includes(Reflect.get(cause, "code")));
  return full ? DISK_FULL : "The runner could not do this turn. Its log has the cause.";
}

function counted(output: Output): string {
  if (output.type === "artifact") return JSON.stringify(output.artifact);
  return output.type === "text" ? output.text : "";
}
