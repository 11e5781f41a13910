import { once } from "node:events";
import { backoffDelay, sleep } from "@/lib/network/retry";
import { raceTimeout } from "@/lib/network/timeout";
import type { AgentRunOptions, RunnerGroup, RunningAgent } from "../runner-group";

const RESTART_BACKOFF = { firstMs: 1000, maxMs: 60_000 };
/** An agent that is reconfigured or removed gets this long to finish its running turns. */
const DRAIN_MS = 60_000;

/** Keeps one agent running, and starts it again after a failure. */
class SupervisedAgent {
  /** Resolves after the first attempt to start. */
  readonly attempted: Promise<unknown>;
  readonly ended: Promise<void>;
  runner: RunningAgent | undefined;
  /** Whether its last attempt to run ended in an error. */
  hasFailed = false;
  readonly #stopping = new AbortController();

  /** `previous` is the agent's last run, which must release its journal first. */
  constructor(
    readonly group: RunnerGroup,
    readonly options: AgentRunOptions,
    previous: Promise<unknown> | undefined,
    readonly onChange: () => void,
  ) {
    const firstAttempt = new AbortController();
    this.attempted = once(firstAttempt.signal, "abort");
    this.ended = Promise.resolve(previous)
      .then(() => this.#run(() => firstAttempt.abort()))
      .finally(() => firstAttempt.abort());
  }

  async drainAndStop(): Promise<void> {
    if (this.runner) await raceTimeout(DRAIN_MS, this.runner.drain());
    await this.stop();
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.ended;
  }

  async #run(onAttempt: () => void): Promise<void> {
    const { signal } = this.#stopping;
    const stopped = once(signal, "abort");
    const { onError } = this.options.log;
    for (let failures = 0; !signal.aborted; await sleep(backoffDelay(failures++, RESTART_BACKOFF), signal)) {
      try {
        this.runner = await this.group.start(this.options);
        this.hasFailed = false;
        onAttempt();
        this.onChange();
        await Promise.race([this.runner.running, stopped]);
      } catch (error) {
        this.hasFailed = true;
        onError(error);
        onAttempt();
        this.onChange();
      }
      await this.runner?.stop().catch(onError);
      this.runner = undefined;
    }
  }
}

/** Runs a changing set of agents. One agent's failure stops no other. */
export class Supervisor {
  readonly #agents = new Map<string, SupervisedAgent>();
  /** Runs that have been replaced or removed, and are finishing their turns. */
  readonly #draining = new Set<SupervisedAgent>();
  readonly #lastRuns = new Map<string, Promise<unknown>>();

  constructor(
    readonly group: RunnerGroup,
    readonly onChange: () => void,
  ) {}

  /** Whether the agent is running, or starting for the first time. */
  isUp(name: string): boolean {
    return this.#agents.get(name)?.hasFailed === false;
  }

  get running(): RunningAgent[] {
    return [...this.#agents.values()].flatMap(({ runner }) => runner ?? []);
  }

  /** Starts, restarts and stops agents to match `wanted`. Resolves once each has had a first attempt. */
  async update(wanted: Map<string, AgentRunOptions>): Promise<void> {
    for (const [name, agent] of this.#agents) {
      // Functions are left out of the comparison, so the teammates may change without a restart.
      if (JSON.stringify(wanted.get(name)) === JSON.stringify(agent.options)) continue;
      this.#agents.delete(name);
      this.#draining.add(agent);
      this.#lastRuns.set(
        name,
        agent.drainAndStop().finally(() => this.#draining.delete(agent)),
      );
    }
    for (const [name, options] of wanted)
      if (!this.#agents.has(name))
        this.#agents.set(
          name,
          new SupervisedAgent(this.group, options, this.#lastRuns.get(name), this.onChange),
        );
    await Promise.all([...this.#agents.values()].map(({ attempted }) => attempted));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#agents.values(), ...this.#draining].map((agent) => agent.stop()));
    this.group.close();
  }
}
