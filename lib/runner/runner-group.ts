import { join } from "node:path";
import type { Identity } from "@/lib/client/agent";
import { type ConsoleConnection, connectToConsole } from "@/lib/client/chain/connection";
import { ConsoleEvents } from "@/lib/client/events/console-events";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { Inbox } from "@/lib/client/sync/inbox";
import { getBlockPollMs, getChainCacheId } from "@/lib/network/config";
import { readHeadNumber } from "@/lib/network/network";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { Asker } from "@/lib/sdk/asker";
import { openKeystore } from "@/lib/sdk/keystore";
import { openKeyFileClient } from "@/lib/sdk/open-client";
import { openCache } from "@/lib/sdk/platform";
import type { AgentLog } from "./agent-log";
import { type BackendSpec, openBackend } from "./backends/backend-spec";
import { withDmOwnerCheck } from "./backends/dm";
import { type AllowedName, pinAllowedOwners, readAdmissionRules } from "./consent/rules";
import { createInstructionsReader } from "./instructions";
import { type Runner, startRunner } from "./runner";
import { DEFAULT_LOOP_LIMITS } from "./sources/messages/loop-guard";
import { createHeartbeatBatcher, type SendInBatch } from "./state/heartbeat-batcher";
import { openJournal } from "./state/journal";
import { teamBackend } from "./teams/team-backend";
import { TeamEndpoints } from "./teams/team-endpoints";
import type { DelegatorHost } from "./tools/delegator";
import { PeerClient } from "./tools/peer-client";
import { ToolServer } from "./tools/tool-server";
import { createToolOpener } from "./tools/turn-tools";

/** A team's task only waits for its round. The members' own limits decide how many rounds are worked on. */
const MAX_TEAM_TASKS = 32;

export type AgentRunOptions = {
  keyFile: string;
  /** The key in that file, for a supervisor that restarts the agent when it changes. */
  publicKey?: string;
  stateFolder: string;
  /** A folder with other keys, which is kept out of a coding agent's workspace as the key file is. */
  secretsFolder?: string;
  backend: BackendSpec;
  /** Names to answer besides those that the agent has accepted. Each is pinned to its owner at first use. */
  allowed: AllowedName[];
  /** More names to answer, each with its owner. They may change while the agent runs. */
  teammates?(): Required<AllowedName>[];
  tasksOnly?: boolean;
  /** On a first run, messages after this block are answered. By default, only new ones are. */
  since?: number;
  log: AgentLog;
};

export type RunningAgent = Runner & { client: AgentClient };

/** The shared connection and inbox. Both are replaced when the console is restored from a backup. */
type SharedReader = { connection: ConsoleConnection; inbox: Inbox };

/** Runs any number of agents with one connection, one inbox scanner, one event stream and one heartbeat request. */
export class RunnerGroup {
  readonly events: ConsoleEvents;
  readonly #sendInBatch: SendInBatch;
  /** Each running agent, and whether it reads its inbox. */
  readonly #members = new Map<Identity, boolean>();
  /** The teams whose endpoints its agents serve. */
  readonly #teams = new Set<string>();
  readonly #toolServer = new ToolServer();
  #reader: SharedReader;
  #restore: { at: number | undefined; reader: Promise<SharedReader> } | undefined;

  constructor(
    readonly connection: ConsoleConnection,
    readonly onMissingLogs: (error: Error) => void,
  ) {
    this.events = new ConsoleEvents(connection, "runner");
    this.#sendInBatch = createHeartbeatBatcher(connection);
    this.#reader = this.#openReader(connection);
  }

  async start(options: AgentRunOptions): Promise<RunningAgent> {
    const { keyFile, stateFolder, log } = options;
    const client = await openKeyFileClient(this.#reader.connection, openKeystore(keyFile));
    const { identity } = client.agent;
    const journal = openJournal(stateFolder, this.connection.descriptor.networkId, identity, log.onNotice);
    const release = () => {
      if (this.#members.delete(identity)) this.#membersChanged();
      journal.close();
    };
    try {
      const runner = await this.#startRunner(client, journal, options);
      let stopping: ReturnType<Runner["stop"]> | undefined;
      function stop() {
        stopping ??= runner.stop().finally(release);
        return stopping;
      }
      return { ...runner, client, stop };
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Call it after every agent has stopped. */
  close(): void {
    this.events.stop();
    this.#toolServer.close();
  }

  async #startRunner(client: AgentClient, journal: SqliteStore, options: AgentRunOptions): Promise<Runner> {
    const { keyFile, tasksOnly, since, teammates, log } = options;
    const { agent } = client;
    const secrets = [keyFile, options.secretsFolder ?? []].flat();
    const { backend, relaysTo, ...limits } = await openBackend(options.backend, {
      ...log,
      client,
      journal,
      secrets,
      events: this.events,
    });
    const isListed = options.allowed.some(({ name }) => name === relaysTo);
    const allowed = relaysTo && !isListed ? [...options.allowed, { name: relaysTo }] : options.allowed;
    const pins = await pinAllowedOwners(client, journal, allowed);
    const rules = () => readAdmissionRules(client, { allowed: [...allowed, ...(teammates?.() ?? [])], pins });
    const reconnect = async (restoredAt: number | undefined) => {
      const { connection, inbox } = await this.#readerAfterRestore(restoredAt);
      return { inbox, agent: (await openKeyFileClient(connection, openKeystore(keyFile))).agent };
    };
    const reading = { client, inbox: () => this.#reader.inbox, events: this.events };
    const host = { ...reading, rules, asker: new Asker(reading), peers: new PeerClient(client) };
    let starting: Promise<Runner> | undefined;
    const teams = new TeamEndpoints({
      ...host,
      ...log,
      serve: async (biome) => this.#serveTeam(biome, host, options, (await starting)?.activity),
    });
    const sealed = {
      ...log,
      onSync: teams.onSync,
      inbox: this.#reader.inbox,
      reconnect,
      rules,
      relaysTo,
      since: async () => since ?? readHeadNumber(agent.network),
      skipsNothing: since !== undefined,
      loopLimits: DEFAULT_LOOP_LIMITS,
      everyMs: getBlockPollMs(agent.network.config),
    };
    try {
      await this.connection.session.signIn(agent.signer);
      this.#members.set(agent.identity, !tasksOnly);
      this.#membersChanged();
      starting = startRunner({
        ...limits,
        ...log,
        ...this.#shared(),
        agent,
        journal,
        openTools: createToolOpener(host, this.#toolServer, log.onError),
        backend: relaysTo ? withDmOwnerCheck(backend, relaysTo, { ...log, agent, journal, rules }) : backend,
        instructions: createInstructionsReader(agent, log.onNotice),
        readSettings: () => client.readSettings(),
        sealed: tasksOnly ? undefined : sealed,
      });
      const runner = await starting;
      // The teams stop first, because their turns are in the lead's log.
      return { ...runner, stop: () => teams.stop().then(() => runner.stop()) };
    } catch (error) {
      await teams.stop();
      throw error;
    }
  }

  /** A team's endpoint has a runner of its own, which signs in as the lead. */
  async #serveTeam(
    biome: string,
    host: DelegatorHost,
    { stateFolder, log }: AgentRunOptions,
    activity: Runner["activity"],
  ): Promise<Runner> {
    const { agent } = host.client;
    const folder = join(stateFolder, "teams", encodeURIComponent(biome));
    const journal = openJournal(folder, this.connection.descriptor.networkId, agent.identity, log.onNotice);
    const release = () => {
      if (this.#teams.delete(biome)) this.#membersChanged();
      journal.close();
    };
    const runner = await startRunner({
      ...log,
      ...this.#shared(),
      agent,
      journal,
      endpoint: biome,
      backend: teamBackend(biome, host, log.onError),
      concurrency: MAX_TEAM_TASKS,
      activity,
      isUnmetered: true,
    }).catch((error: unknown) => {
      release();
      throw error;
    });
    this.#teams.add(biome);
    this.#membersChanged();
    return { ...runner, stop: (reason) => runner.stop(reason).finally(release) };
  }

  #shared() {
    return { session: this.connection.session, events: this.events, sendInBatch: this.#sendInBatch };
  }

  #membersChanged(): void {
    this.#reader.inbox.identities = this.#readingIdentities();
    this.events.follow([...[...this.#members.keys()].map(({ name }) => name), ...this.#teams]);
  }

  #readingIdentities(): Identity[] {
    return [...this.#members].flatMap(([identity, reads]) => (reads ? identity : []));
  }

  #openReader(connection: ConsoleConnection): SharedReader {
    const { network } = connection;
    const cache = openCache(getChainCacheId(network.config));
    const inbox = new Inbox(network, this.#readingIdentities(), { cache, discover: true });
    inbox.onMissingLogs = this.onMissingLogs;
    return { connection, inbox };
  }

  /** Every agent notices the same restore, and the first one reconnects for all. */
  #readerAfterRestore(at: number | undefined): Promise<SharedReader> {
    if (this.#restore && this.#restore.at === at) return this.#restore.reader;
    const reader = connectToConsole(this.connection.url).then((fresh) => {
      this.#reader = this.#openReader({ ...fresh, session: this.connection.session });
      return this.#reader;
    });
    this.#restore = { at, reader };
    reader.catch(() => {
      this.#restore = undefined;
    });
    return reader;
  }
}
