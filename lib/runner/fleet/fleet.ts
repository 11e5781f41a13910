import { existsSync } from "node:fs";
import type { ConsoleConnection } from "@/lib/client/chain/connection";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import { isRetryable } from "@/lib/network/errors";
import { backoffDelay } from "@/lib/network/retry";
import { raceTimeout } from "@/lib/network/timeout";
import type { AgentLog } from "../agent-log";
import type { AllowedName } from "../consent/rules";
import { ownerFromEnvironment } from "../create-agent";
import { type AgentRunOptions, RunnerGroup } from "../runner-group";
import { AppliedState } from "./apply/applied-state";
import { applyPlan, pinOwners, planFleet } from "./apply/apply";
import { FleetWriter } from "./apply/fleet-writer";
import type { FleetConflict, FleetPlan, FleetProblem } from "./apply/plan";
import { type FleetConfig, readFleet } from "./file/read-fleet";
import { FileSet } from "./file/watch-files";
import { Supervisor } from "./supervisor";

const REAPPLY_BACKOFF = { firstMs: 1000, maxMs: 60_000 };
/** An agent whose start hangs delays the report that the others are ready by no more than this. */
const START_WAIT_MS = 60_000;

export type FleetReporter = {
  logOf(agent: string): AgentLog;
  onNotice(text: string): void;
  onProblem(problem: FleetProblem): void;
  onConflict(conflict: FleetConflict): void;
  onBrokenEdit(error: unknown): void;
  onReady(agents: number): void;
  /** Whether the plan's changes may be published. */
  confirm(plan: FleetPlan): Promise<boolean>;
};

type FleetOptions = {
  path: string;
  connection: ConsoleConnection;
  overwrite: boolean;
  reporter: FleetReporter;
};

/** Compares a fleet's file with the chain, and changes nothing. */
export async function planFleetFile(config: FleetConfig, { connection, overwrite, reporter }: FleetOptions) {
  const { network } = connection;
  const state = new AppliedState(config.stateFolder, network.config.networkId);
  const owner = ownerFromEnvironment(network, config.variables);
  const writer = new FleetWriter(connection, owner, ({ message }) => reporter.onNotice(message));
  return { writer, plan: await planFleet(config, { state, writer, overwrite }) };
}

/** Applies a fleet's file and runs its agents, and does so again whenever the file is edited. */
export class Fleet {
  readonly #supervisor: Supervisor;
  readonly #stopping = new AbortController();
  readonly #logs = new Map<string, AgentLog>();
  #teammates: Required<AllowedName>[] = [];

  constructor(readonly options: FleetOptions) {
    const { connection, reporter } = options;
    this.#supervisor = new Supervisor(
      new RunnerGroup(connection, ({ message }) => reporter.onNotice(message)),
    );
  }

  /** Resolves once the fleet is stopped. It rejects only if the file cannot be applied at the start. */
  async run(): Promise<void> {
    const { path, reporter } = this.options;
    const { signal } = this.#stopping;
    for (let [isFirst, failures] = [true, 0]; !signal.aborted; isFirst = false) {
      const files = new FileSet();
      let mustRetry = false;
      try {
        // `--overwrite` answers the conflicts that its user has seen, and not those of later edits.
        const overwrite = isFirst && this.options.overwrite;
        mustRetry = await this.#apply(readFleet(path, files.add), { ...this.options, overwrite }, files);
      } catch (error) {
        mustRetry = isRetryable(error);
        if (isFirst && !mustRetry) throw error;
        reporter.onBrokenEdit(error);
      }
      failures = mustRetry ? failures + 1 : 0;
      const retryDue = mustRetry ? [AbortSignal.timeout(backoffDelay(failures - 1, REAPPLY_BACKOFF))] : [];
      await files.changed(AbortSignal.any([signal, ...retryDue]));
    }
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#supervisor.stop();
  }

  /** Returns whether something failed that may work at another try. */
  async #apply(config: FleetConfig, options: FleetOptions, files: FileSet): Promise<boolean> {
    const { reporter } = options;
    const { signal } = this.#stopping;
    const { plan, writer } = await planFleetFile(config, options);
    const { state, unusable } = plan;
    plan.conflicts.forEach(reporter.onConflict);
    const declined =
      plan.changes.length === 0 || (await reporter.confirm(plan)) ? [] : plan.changes.splice(0);
    const onChange = ({ description }: { description: string }) => reporter.onNotice(`${description}…`);
    const problems = [...plan.problems, ...(await applyPlan(plan, { onChange, signal }))];
    problems.forEach(reporter.onProblem);
    if (signal.aborted) return false;

    const unfinished = new Set([...problems, ...declined].map(({ name }) => name));
    const names = [...config.agents, ...config.biomes].map(({ name }) => name);
    await pinOwners(
      names.filter((name) => !unfinished.has(name)),
      { state, writer },
    );
    this.#teammates = names.flatMap((name) => {
      const { owner } = state.get(name);
      return owner && !unusable.has(name) ? { name, owner } : [];
    });
    // A new agent waits until all of it is published, since it would otherwise answer without its Anima.
    const isSetUp = (name: string) => state.get(name).owner !== undefined && !unusable.has(name);
    const wanted = new Map<string, AgentRunOptions>();
    for (const { name, keyFile, allowed, ...agent } of config.agents) {
      const backend = config.backends.get(agent.backend);
      // Replacing a key file that is out of date counts as an edit.
      if (unusable.has(name)) files.add(keyFile);
      if (!backend || !isSetUp(name) || !existsSync(keyFile)) continue;
      const log = getOrCreate(this.#logs, name, () => reporter.logOf(name));
      const { since } = state.get(name);
      const teammates = () => this.#teammates;
      wanted.set(name, {
        keyFile,
        stateFolder: `${keyFile}.runner`,
        backend,
        allowed,
        since,
        teammates,
        log,
      });
    }
    if (signal.aborted) return false;
    await raceTimeout(START_WAIT_MS, this.#supervisor.update(wanted));
    const mustRetry = problems.some(({ error }) => isRetryable(error));
    if (!signal.aborted) reporter.onReady(this.#supervisor.runningCount);
    return mustRetry;
  }
}
