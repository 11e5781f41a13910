import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { MOST_AT_ONCE, type News, type Turn, turnSchema, verdictSchema } from "@/lib/a2a/model/work";
import type { Agent } from "@/lib/client/agent";
import { parseAnswer } from "@/lib/network/console-request";
import { agentPath, type ConsoleSession } from "@/lib/network/console-session";
import { LIMITS } from "@/lib/protocol/limits";
import type { Turns } from "../turns";
import { isRefusal, pauseAfter, Reporter } from "./reporter";
import type { Spool } from "./spool";

const WAIT_SECONDS = 20;
/** How long a runner that is leaving goes on trying to report. */
const PARTING_MS = 4000;

const claimedSchema = z.object({ turns: z.array(turnSchema), enabled: z.boolean() });
const verdictsSchema = z.object({ verdicts: z.array(verdictSchema) });

type Options = {
  session: ConsoleSession;
  agent: Agent;
  turns: Turns;
  /** No other runner has this name. What an earlier run under it had started fails at once. */
  name: string;
  spool?: Spool;
  onError(error: unknown): void;
};

/** Takes an agent's A2A tasks from a console, and reports what comes of them. It only dials out. */
export class TaskDoor {
  readonly #reporter: Reporter;
  readonly #patience = new AbortController();
  readonly #underWay = new Set<Promise<void>>();
  #claiming = new AbortController();
  #stopped = false;

  constructor(readonly options: Options) {
    const post = async (reports: unknown) =>
      (await parseAnswer(verdictsSchema, await this.#post("report", { reports }))).verdicts;
    this.#reporter = new Reporter({ ...options, post, patience: this.#patience.signal });
  }

  /** The first claim, which does not wait. It says whether the agent's endpoint is on. */
  async connect(): Promise<{ enabled: boolean }> {
    await this.options.session.signIn(this.options.agent.signer);
    await this.#reporter.recover();
    return this.#claim({ wait: 0, restarted: true });
  }

  /** Works until it is stopped. It outlasts a console that is down, and rejects if the console refuses it. */
  async run(): Promise<void> {
    for (let failures = 0; !this.#stopped; ) {
      try {
        await (this.options.turns.free > 0 ? this.#claim({ wait: WAIT_SECONDS }) : this.#awaitSlot());
        failures = 0;
      } catch (error) {
        if (this.#stopped) return;
        if (isRefusal(error)) throw error;
        this.options.onError(error);
        await sleep(pauseAfter(failures++));
      }
    }
  }

  /** Resolves once each turn that was under way has been reported, or put in the spool. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#claiming.abort();
    const timer = setTimeout(() => this.#patience.abort(), PARTING_MS);
    await Promise.all(this.#underWay);
    clearTimeout(timer);
  }

  #post(route: string, json: unknown, signal?: AbortSignal): Promise<Response> {
    const { session, agent } = this.options;
    return session.request(agent.signer, agentPath(agent.identity.name, `work/${route}`), { json, signal });
  }

  async #awaitSlot(): Promise<void> {
    const freed = await new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, 1000 * WAIT_SECONDS, false).unref();
      this.options.turns.onFree = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
    // Sealed messages may have every slot, and the console hears nothing of those.
    if (!freed) await this.#post("report", { reports: [] });
  }

  async #claim(how: { wait: number; restarted?: boolean }): Promise<{ enabled: boolean }> {
    const { name, turns } = this.options;
    const max = Math.max(1, Math.min(MOST_AT_ONCE, turns.free));
    this.#claiming = new AbortController();
    const answer = await this.#post("claim", { runner: name, max, ...how }, this.#claiming.signal);
    const claimed = await parseAnswer(claimedSchema, answer);
    for (const turn of this.#stopped ? [] : claimed.turns) {
      const ended = this.#take(turn).finally(() => this.#underWay.delete(ended));
      this.#underWay.add(ended);
    }
    // Each turn gets to take its slot before the free ones are counted again.
    await new Promise(setImmediate);
    return claimed;
  }

  async #take(turn: Turn): Promise<void> {
    const { turns } = this.options;
    let cancel = () => {};
    let heartbeat: NodeJS.Timeout | undefined;
    const report = async (news: News) => (await this.#reporter.send(turn, news)) === "stop" && cancel();
    const finish = await turns.inOrder(turn.contextId, () =>
      turns.run(turn, {
        room: LIMITS.outputBytes,
        send: report,
        begin: async (abort) => {
          if ((await this.#reporter.send(turn, { type: "start" })) === "stop") return false;
          cancel = () => abort("The task was cancelled.");
          heartbeat = setInterval(() => report({ type: "alive" }), turn.heartbeatMs);
          return true;
        },
      }),
    );
    clearInterval(heartbeat);
    if (finish) await this.#reporter.send(turn, { type: "finish", ...finish });
  }
}
