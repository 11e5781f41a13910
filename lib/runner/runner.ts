import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { type Claim, MOST_AT_ONCE, type Turn, turnSchema, verdictSchema } from "@/lib/a2a/model/work";
import { parseAnswer } from "@/lib/network/console-request";
import type { ConsoleSession } from "@/lib/network/console-session";
import type { Signer } from "@/lib/network/signer";
import { LIMITS } from "@/lib/protocol/limits";
import type { Backend, Finish, Workbench } from "./backend";
import { isRefusal, pauseAfter, Reporter } from "./reporter";
import type { Spool } from "./spool";

const WAIT_SECONDS = 20;
/** How long a runner that is leaving goes on trying to report. */
const PARTING_MS = 4000;

const claimedSchema = z.object({ turns: z.array(turnSchema), enabled: z.boolean() });
const verdictsSchema = z.object({ verdicts: z.array(verdictSchema) });

export type RunnerOptions = {
  session: ConsoleSession;
  signer: Signer;
  agent: string;
  backend: Backend;
  concurrency: number;
  timeoutSeconds?: number;
  spool?: Spool;
  /** For a runner of which there is only ever one. What an earlier run of that name had started then fails at once. */
  name?: string;
  onError(error: unknown): void;
  onTurn?(turn: Turn, finish: Finish): void;
};

/** Takes an agent's tasks from a console, and has a back end do them. It only dials out. */
export class Runner {
  readonly #options: RunnerOptions;
  readonly #name: string;
  readonly #reporter: Reporter;
  readonly #patience = new AbortController();
  readonly #turns = new Map<AbortController, Promise<void>>();
  #claiming = new AbortController();
  #onFreeSlot = () => {};
  #stopped = false;

  constructor(options: RunnerOptions) {
    this.#options = options;
    this.#name = options.name ?? randomUUID();
    const post = async (reports: unknown) =>
      (await parseAnswer(verdictsSchema, await this.#post("report", { reports }))).verdicts;
    this.#reporter = new Reporter({ ...options, post, patience: this.#patience.signal });
  }

  /** The first claim, which does not wait. It says whether the agent's endpoint is on. */
  async connect(): Promise<{ enabled: boolean }> {
    await this.#options.session.signIn(this.#options.signer);
    await this.#reporter.recover();
    return this.#claim({ wait: 0, restarted: this.#options.name !== undefined });
  }

  /** Works until it is stopped. It outlasts a console that is down, and rejects if the console refuses it. */
  async run(): Promise<void> {
    for (let failures = 0; !this.#stopped; ) {
      if (this.#turns.size >= this.#options.concurrency) {
        await new Promise<void>((resolve) => (this.#onFreeSlot = resolve));
        continue;
      }
      try {
        await this.#claim({ wait: WAIT_SECONDS });
        failures = 0;
      } catch (error) {
        if (this.#stopped) return;
        if (isRefusal(error)) throw error;
        this.#options.onError(error);
        await sleep(pauseAfter(failures++));
      }
    }
  }

  /** Ends the turns that are under way, and reports each as failed, with what it had written. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#claiming.abort();
    for (const turn of this.#turns.keys()) turn.abort("The runner was stopped in the middle of this turn.");
    const timer = setTimeout(() => this.#patience.abort(), PARTING_MS);
    await Promise.all(this.#turns.values());
    clearTimeout(timer);
  }

  #post(route: string, json: unknown, signal?: AbortSignal): Promise<Response> {
    const { session, signer, agent } = this.#options;
    return session.request(signer, `/api/agents/${encodeURIComponent(agent)}/work/${route}`, {
      json,
      signal,
    });
  }

  async #claim(how: Pick<Claim, "wait" | "restarted">): Promise<{ enabled: boolean }> {
    const max = Math.min(MOST_AT_ONCE, this.#options.concurrency - this.#turns.size);
    this.#claiming = new AbortController();
    const answer = await this.#post("claim", { runner: this.#name, max, ...how }, this.#claiming.signal);
    const { turns, enabled } = await parseAnswer(claimedSchema, answer);
    for (const turn of this.#stopped ? [] : turns) {
      const control = new AbortController();
      const ended = this.#take(turn, control).finally(() => {
        this.#turns.delete(control);
        this.#onFreeSlot();
      });
      this.#turns.set(control, ended);
    }
    return { enabled };
  }

  async #take(turn: Turn, control: AbortController): Promise<void> {
    const { backend, timeoutSeconds, onError, onTurn } = this.#options;
    const { signal } = control;
    const report = async (news: Parameters<Reporter["send"]>[1]) => {
      if ((await this.#reporter.send(turn, news)) === "stop") control.abort("The task was cancelled.");
    };
    // Nothing runs until the console has recorded the start, so nothing runs twice.
    if ((await this.#reporter.send(turn, { type: "start" })) === "stop") return;

    let bytes = 0;
    const send: Workbench["send"] = (news) => {
      if (news.type === "text") bytes += Buffer.byteLength(news.text);
      if (bytes > LIMITS.outputBytes) control.abort("The output passed the limit of 4 MiB.");
      else void report(news);
    };
    const heartbeat = setInterval(() => report({ type: "alive" }), turn.heartbeatMs);
    const timeout =
      timeoutSeconds &&
      setTimeout(
        () => control.abort(`The turn passed its time limit of ${timeoutSeconds} seconds.`),
        1000 * timeoutSeconds,
      );
    const done = await backend(turn, { signal, send }).catch((error: unknown): Finish => {
      if (!signal.aborted) onError(error);
      return { state: "failed", reason: "The runner could not do this turn. Its log has the cause." };
    });
    clearInterval(heartbeat);
    clearTimeout(timeout);
    const finish: Finish = signal.aborted ? { state: "failed", reason: String(signal.reason) } : done;
    await this.#reporter.send(turn, { type: "finish", ...finish });
    onTurn?.(turn, finish);
  }
}
