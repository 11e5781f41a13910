import { getOrCreate } from "@/lib/client/store/get-or-create";
import { isRetryable } from "@/lib/network/errors";
import { backoffDelay } from "@/lib/network/retry";
import { raceTimeout } from "@/lib/network/timeout";
import type { MachineReport } from "@/lib/protocol/pairing";
import { readKeyFile } from "@/lib/sdk/platform";
import type { AgentLog } from "../agent-log";
import { recordFleetNames } from "../consent/rules";
import { type AgentRunOptions, RunnerGroup } from "../runner-group";
import { type AppliedFleet, type ApplyOptions, applyFleetFile } from "./apply/apply-file";
import { type FleetConfig, readFleet } from "./file/read-fleet";
import { FileSet } from "./file/watch-files";
import { type AssignedAgent, MachineLink } from "./pairing/machine-link";
import { Supervisor } from "./supervisor";

const REAPPLY_BACKOFF = { firstMs: 1000, maxMs: 60_000 };
/** An agent whose start hangs delays the report that the others are ready by no more than this. */
const START_WAIT_MS = 60_000;

type FleetOptions = ApplyOptions & { path: string; stateFolder: string };

function publicKeyIn(keyFile: string): string | undefined {
  try {
    return readKeyFile(keyFile)?.x25519.publicKey;
  } catch {
    return undefined;
  }
}

/** Runs the agents of a fleet's file and those that a paired wallet assigns, and follows changes to both. */
export class Fleet {
  readonly #supervisor: Supervisor;
  readonly #link: MachineLink;
  readonly #stopping = new AbortController();
  readonly #logs = new Map<string, AgentLog>();
  /** The last file that could be applied. */
  #current: (AppliedFleet & { config: FleetConfig }) | undefined;

  constructor(readonly options: FleetOptions) {
    const { connection, stateFolder, reporter } = options;
    const group = new RunnerGroup(connection, reporter.onError);
    this.#link = new MachineLink({
      ...reporter,
      connection,
      stateFolder,
      events: group.events,
      describe: () => this.#describe(),
      ownKeyFile: (name) => this.#current?.config.agents.find((agent) => agent.name === name)?.keyFile,
      onAssignments: () => void this.#updateAgents(),
    });
    this.#supervisor = new Supervisor(group, this.#link.wake);
  }

  /** Resolves once the fleet is stopped. It rejects only if the file cannot be applied at the start. */
  async run(): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 0; !signal.aborted; ) {
      const files = new FileSet();
      const mustRetry = await this.#apply(files).catch((error: unknown) => {
        if (signal.aborted) return false;
        if (!this.#current && !isRetryable(error)) throw error;
        this.options.reporter.onBrokenEdit(error);
        return isRetryable(error);
      });
      failures = mustRetry ? failures + 1 : 0;
      await files.changed(signal, mustRetry ? backoffDelay(failures - 1, REAPPLY_BACKOFF) : Infinity);
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([this.#link.stop(), this.#supervisor.stop()]);
  }

  /** Returns whether something failed that may work at another try. */
  async #apply(files: FileSet): Promise<boolean> {
    const { path, reporter } = this.options;
    const config = readFleet(path, files.add);
    // `--overwrite` answers the conflicts that its user has seen, and not those of later edits.
    const overwrite = this.options.overwrite && !this.#current;
    const applied = await applyFleetFile(config, { ...this.options, overwrite }, this.#stopping.signal);
    const hasNothingToRun = applied.runnable.length + this.#link.assigned.length === 0;
    if (!this.#current && applied.wasDeclined && hasNothingToRun)
      throw new Error("No agent can run until it is created.");
    this.#current = { ...applied, config };
    // A runner often writes to its key file, but only new keys count as an edit.
    for (const { name, keyFile } of config.agents) {
      const inUse = applied.runnable.find((agent) => agent.name === name)?.keys.x25519.publicKey;
      files.add(keyFile, () => publicKeyIn(keyFile) !== inUse);
    }
    const started = this.#updateAgents();
    this.#link.start();
    await raceTimeout(START_WAIT_MS, started);
    this.#link.wake();
    const own = this.#supervisor.running.filter(({ client }) =>
      config.agents.some(({ name }) => name === client.agent.identity.name),
    );
    await Promise.all(
      own.map(({ client }) => recordFleetNames(client, applied.teammates).catch(reporter.onError)),
    );
    if (!this.#stopping.signal.aborted) reporter.onReady(this.#supervisor.running.length);
    return applied.mustRetry;
  }

  /** The file wins where it and the wallet both list an agent. */
  #assigned(): AssignedAgent[] {
    const listed = this.#current?.config.agents ?? [];
    return this.#link.assigned.filter(({ name }) => !listed.some((agent) => agent.name === name));
  }

  async #updateAgents(): Promise<void> {
    if (!this.#current || this.#stopping.signal.aborted) return;
    const { config, runnable } = this.#current;
    const { stateFolder, reporter } = this.options;
    const wanted = new Map<string, AgentRunOptions>();
    const add = ({ name, keyFile, since, ...agent }: AssignedAgent, more: Partial<AgentRunOptions>) => {
      const backend = config.backends.get(agent.backend);
      if (!backend)
        return reporter.onNotice(`${name} is assigned to "${agent.backend}", which the file does not have.`);
      const log = getOrCreate(this.#logs, name, () => reporter.logOf(name));
      const paths = { keyFile, stateFolder: `${keyFile}.runner`, secretsFolder: stateFolder };
      wanted.set(name, { ...paths, backend, since, log, allowed: [], ...more });
    };
    const teammates = () => this.#current?.teammates ?? [];
    for (const agent of runnable)
      add(agent, { allowed: agent.allowed, publicKey: agent.keys.x25519.publicKey, teammates });
    for (const agent of this.#assigned()) add(agent, { publicKey: publicKeyIn(agent.keyFile) });
    await this.#supervisor.update(wanted);
  }

  #describe(): Pick<MachineReport, "backends" | "agents"> {
    const { config, runnable = [] } = this.#current ?? {};
    const own = runnable.map(({ name, backend, keys }) => ({ name, backend, keyFile: keys }));
    const assigned = this.#assigned().map(({ name, backend }) => ({ name, backend }));
    return {
      backends: [...(config?.backends.keys() ?? [])],
      agents: [...own, ...assigned].map((agent) => ({
        ...agent,
        running: this.#supervisor.isUp(agent.name),
      })),
    };
  }
}
