import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import type { ApiClient } from "@/lib/api/client";
import { ConsoleError } from "@/lib/api/console-request";
import {
  type Heartbeat,
  type MessageCursor,
  type MessageStep,
  type MessageStepOutcome,
  type RunnerRoster,
  runnerApi,
} from "@/lib/api/runners";
import type { EventHub } from "@/lib/client/events/event-hub";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import { HermesError } from "@/lib/protocol/errors";
import { METADATA_COLLECTION } from "./collections";
import type { SendInBatch } from "./heartbeat-batcher";

/** An idle runner that is alone, and has an event stream, sends heartbeats only at the hub's ticks. */
const HEARTBEAT_MS = 3000;
const HEARTBEAT_TIMEOUT_MS = 10_000;
const LEAVE_TIMEOUT_MS = 1500;
/** Another runner loses the lease once it has been silent for this many of our heartbeats. */
const SILENT_BEATS = 4;
/** After this many, the turns that it began for sealed messages are reported as failed. */
const UNFINISHED_BEATS = 15;
/** After this many, its tasks fail if they block other tasks in their contexts. */
const BLOCKING_BEATS = 20;
const SHARING_RECORD_INTERVAL_MS = 60_000;

type PresenceOptions = {
  api: ApiClient;
  agentName: string;
  journal: SqliteStore;
  events: EventHub;
  sendInBatch?: SendInBatch;
  wantsLease: boolean;
  isBusy(): boolean;
  heartbeatMs?: number;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** Another instance's liveness. `missed` counts our heartbeats since its last one. */
type InstanceLiveness = { beats: number; missed: number; wasAlive: boolean };

/** Coordinates with the agent's other runners: this one's name, heartbeat, and lease on sealed messages. */
export class RunnerPresence {
  name: string;
  /** Whether the journal was new when this runner started. */
  readonly isFirstRun: boolean;
  /** The console's response to the last heartbeat. */
  roster: RunnerRoster = { now: 0, hasLease: false, others: [], working: [] };
  /** This runner's cursor in the sealed messages. Each heartbeat sends it to the console. */
  cursor: MessageCursor | undefined;
  onRoster = (_roster: RunnerRoster) => {};
  /** Called when the lease, a pause, a restore or another runner changes which messages this one should answer. */
  onRoleChange = () => {};
  onHeartbeatError = () => {};
  readonly instance: string;
  /** Prefixes the id of every run on this journal file. The file is locked, so any other such run is over. */
  readonly #journalId: string;
  /** The journal's host, path or inode changed, so it may be an old copy that lacks the latest turns. */
  readonly #copied: boolean;
  /** For each other instance recently seen alive, how many of our heartbeats ago that was. */
  readonly #lastAlive = new Map<string, number>();
  readonly #watched = new Map<string, InstanceLiveness>();
  /** This runner may be replacing one that the console still lists under another name. */
  #replacesAnother: boolean;
  #recordedSince = Infinity;
  #isIdle = false;
  #countedAt = -Infinity;
  #polling: Poller | undefined;

  constructor(readonly options: PresenceOptions) {
    const { journal } = options;
    const name = journal.get<string>(METADATA_COLLECTION, "name");
    this.name = name ?? randomUUID();
    this.isFirstRun = name === undefined;
    this.#replacesAnother = this.isFirstRun;
    const location = `${hostname()} ${realpathSync(journal.file)} ${statSync(journal.file).ino}`;
    const stored = journal.get<{ id: string; location: string }>(METADATA_COLLECTION, "lineage");
    this.#journalId = stored?.location === location ? stored.id : randomUUID();
    this.#copied = stored !== undefined && stored.location !== location;
    this.instance = `${this.#journalId} ${randomUUID()}`;
    journal.put(METADATA_COLLECTION, "lineage", { id: this.#journalId, location });
  }

  async connect(): Promise<void> {
    const { journal } = this.options;
    const roster = await this.#sendHeartbeat({ wantsLease: false }).catch(explainMissingRoute);
    const { previousRunner, now, restoredAt = 0, others } = roster;
    // Our name is in use from another journal file, so this one is a copy. Take a new name.
    if (others.some(({ runner, instance }) => runner === this.name && !this.#isOwnInstance(instance))) {
      this.name = randomUUID();
      this.#replacesAnother = true;
    }
    const othersMayHaveRun = this.#copied || (previousRunner !== undefined && previousRunner !== this.name);
    const recordedSince =
      journal.get<number>(METADATA_COLLECTION, "recordedSince") ?? (this.isFirstRun ? restoredAt : 0);
    this.#setRecordedSince(othersMayHaveRun ? Math.max(now, recordedSince) : recordedSince);
    this.#noteRestore(restoredAt);
    journal.put(METADATA_COLLECTION, "name", this.name);
    await this.#sendHeartbeat();
  }

  /** Sends heartbeats until `leave` is called. */
  start(): void {
    const { heartbeatMs = HEARTBEAT_MS, agentName, events, journal, onError, onNotice } = this.options;
    const round = async () => {
      const [before, roleBefore] = [this.roster, this.#role()];
      const roster = await this.#sendHeartbeat();
      if (roster.hasLease !== before.hasLease) onNotice?.(roster.hasLease ? TAKEOVER_NOTICE : STANDBY_NOTICE);
      journal.flush();
      this.onRoster(roster);
      if (this.#role() !== roleBefore) this.onRoleChange();
    };
    this.#polling = startPolling(round, {
      everyMs: heartbeatMs,
      wakeOn: events.wakeOn(["runners"], agentName),
      canWait: () => {
        this.#isIdle = events.covers(agentName) && this.isAlone && !this.options.isBusy();
        return this.#isIdle;
      },
      onError: (error) => {
        onError(error);
        this.onHeartbeatError();
      },
    });
  }

  /** Speeds the heartbeats up. A newcomer fails a silent runner's tasks, and its event may be lost. */
  onTaskStart(): void {
    if (this.#isIdle) this.#polling?.wake();
    this.#isIdle = false;
  }

  /** Whether the agent has no other runner, and has not had one lately. */
  get isAlone(): boolean {
    return this.roster.others.length === 0 && this.#lastAlive.size === 0;
  }

  #role(): string {
    const { hasLease, paused, restoredAt } = this.roster;
    return [hasLease, paused, restoredAt, this.isAlone].join();
  }

  /** Releases the lease, so that a standby runner can take over without waiting for missed heartbeats. */
  async leave(): Promise<void> {
    const signal = AbortSignal.timeout(LEAVE_TIMEOUT_MS);
    await Promise.race([this.#polling?.stop(), once(signal, "abort")]);
    await this.#sendHeartbeat({ ended: [this.instance] }, signal).catch(() => {});
  }

  /** Whether work queued at `time` may have been done by a runner with a different journal. */
  mayLackRecordOf(time: number): boolean {
    return time < this.#recordedSince;
  }

  /** Whether the instance was alive so recently that it may only be suspended or disconnected. */
  mayStillFinish(instance: string): boolean {
    return this.#lastAlive.has(instance);
  }

  postMessageStep(body: MessageStep): Promise<MessageStepOutcome> {
    return this.options.api(runnerApi.messageStep, { name: this.options.agentName, body });
  }

  #isOwnInstance(instance: string): boolean {
    return instance.startsWith(this.#journalId);
  }

  #setRecordedSince(time: number): void {
    this.#recordedSince = time;
    this.options.journal.put(METADATA_COLLECTION, "recordedSince", time);
  }

  async #sendHeartbeat(
    more: Partial<Heartbeat> = {},
    signal = AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS),
  ): Promise<RunnerRoster> {
    const { api, agentName, wantsLease, sendInBatch } = this.options;
    const heartbeat: Heartbeat = {
      runner: this.name,
      instance: this.instance,
      wantsLease,
      cursor: this.cursor,
      ended: this.roster.others.map(({ instance }) => instance).filter((each) => this.#isOwnInstance(each)),
      silent: this.#silentInstances(),
      ...more,
    };
    try {
      const batched = this.#polling && !more.ended ? await sendInBatch?.(agentName, heartbeat) : undefined;
      this.#applyRoster(
        batched ?? (await api(runnerApi.heartbeat, { name: agentName, body: heartbeat, signal })),
      );
      return this.roster;
    } catch (error) {
      // The console may be unreachable for the others too, so reset their missed counts.
      for (const watched of this.#watched.values()) watched.missed = 0;
      throw error;
    }
  }

  #applyRoster(roster: RunnerRoster): void {
    const restored = this.roster.now > 0 && roster.restoredAt !== this.roster.restoredAt;
    // An event may bring a heartbeat forward. That one does not count against the others.
    const { heartbeatMs = HEARTBEAT_MS } = this.options;
    const step = performance.now() - this.#countedAt >= 0.9 * heartbeatMs ? 1 : 0;
    if (step) this.#countedAt = performance.now();
    const before = new Map(restored ? [] : this.#watched);
    if (restored) this.#noteRestore(roster.restoredAt);
    this.#watched.clear();
    for (const [instance, ago] of this.#lastAlive)
      if (ago < UNFINISHED_BEATS) this.#lastAlive.set(instance, ago + step);
      else this.#lastAlive.delete(instance);
    for (const { instance, beats } of roster.others) {
      const last = before.get(instance);
      const alive = last !== undefined && beats > last.beats;
      const missed = last && !alive ? last.missed + step : 0;
      this.#watched.set(instance, { beats, missed, wasAlive: alive || last?.wasAlive === true });
      if (alive) this.#lastAlive.set(instance, 0);
      if (alive && roster.now > this.#recordedSince)
        this.#setRecordedSince(roster.now + SHARING_RECORD_INTERVAL_MS);
    }
    this.roster = roster;
  }

  #noteRestore(restoredAt = 0): void {
    const { journal, onNotice } = this.options;
    const known = journal.get<number>(METADATA_COLLECTION, "restoredAt");
    if (known !== undefined && known !== restoredAt) onNotice?.(RESTORED_NOTICE);
    journal.put(METADATA_COLLECTION, "restoredAt", restoredAt);
  }

  #silentInstances(): Heartbeat["silent"] {
    const mayReplace = this.#replacesAnother || this.roster.restoredAt !== undefined;
    return [...this.#watched].flatMap(([instance, { beats, missed, wasAlive }]) => {
      if (missed < SILENT_BEATS) return [];
      // An instance that was seen alive may only be suspended or disconnected, so its turns may continue.
      const fail = mayReplace && !wasAlive ? "all" : missed >= BLOCKING_BEATS ? "blocking" : "none";
      return { instance, beats, fail };
    });
  }
}

export const STANDBY_NOTICE =
  "Standing by: another runner answers this agent's sealed messages. This one takes over when that one stops.";
const RESTORED_NOTICE =
  "The console was restored from a backup, so what was sent to it since is gone. The runner resumes where it was, and runs nothing twice.";
const TAKEOVER_NOTICE = "Taking over: this runner now answers the agent's sealed messages.";

function explainMissingRoute(cause: unknown): never {
  if (!(cause instanceof ConsoleError && cause.status === 404 && !cause.fromConsole)) throw cause;
  const message = "The console is older than this runner. Upgrade the console first.";
  throw new HermesError("CONSOLE_TOO_OLD", message, { cause });
}
