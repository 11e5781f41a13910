import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import {
  type Cursor,
  type Heartbeat,
  type MessageStep,
  type Roster,
  rosterSchema,
  type StepOutcome,
  stepOutcomeSchema,
} from "@/lib/a2a/model/runners";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { type Poll, poll } from "@/lib/client/sync/poll";
import { ConsoleError } from "@/lib/network/console-request";

const HEARTBEAT_MS = 3000;
const HEARTBEAT_TIMEOUT_MS = 10_000;
const LEAVE_TIMEOUT_MS = 1500;
/** Another runner loses the lease once it has been silent for this many of our heartbeats. */
const SILENT_BEATS = 4;
/** After this many, the turns that it began for sealed messages are reported as failed. */
const UNFINISHED_BEATS = 15;
/** After this many, its tasks fail if they block other tasks in their contexts. */
const BLOCKING_BEATS = 20;
const SHARING_NOTED_EVERY_MS = 60_000;

/** Posts to one of the agent's `work/` routes, and returns the response's JSON. */
export type PostWork = (route: string, json: unknown, signal?: AbortSignal) => Promise<unknown>;

type Options = {
  post: PostWork;
  journal: SqliteStore;
  wantsLease: boolean;
  heartbeatMs?: number;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** Another instance's liveness. `missed` counts our heartbeats since its last one. */
type Watched = { beats: number; missed: number; wasAlive: boolean };

/** Coordinates with the agent's other runners: this one's name, heartbeat, and lease on sealed messages. */
export class Presence {
  name: string;
  /** Whether the journal was new when this runner started. */
  readonly fresh: boolean;
  /** The console's response to the last heartbeat. */
  roster: Roster = { now: 0, hasLease: false, others: [], working: [] };
  /** This runner's cursor in the sealed messages. Each heartbeat sends it to the console. */
  cursor: Cursor | undefined;
  onRoster = (_roster: Roster) => {};
  readonly instance: string;
  /** Prefixes the id of every run on this journal file. The file is locked, so any other such run is over. */
  readonly #lineage: string;
  /** The journal's host, path or inode changed, so it may be an old copy that lacks the latest turns. */
  readonly #copied: boolean;
  /** For each other instance recently seen alive, how many of our heartbeats ago that was. */
  readonly #lastAlive = new Map<string, number>();
  readonly #watched = new Map<string, Watched>();
  /** This runner may be replacing one that the console still lists under another name. */
  #replacesAnother: boolean;
  #recordedSince = Infinity;
  #polling: Poll | undefined;

  constructor(readonly options: Options) {
    const { journal } = options;
    const name = journal.get<string>("facts", "name");
    this.name = name ?? randomUUID();
    this.fresh = name === undefined;
    this.#replacesAnother = this.fresh;
    const location = `${hostname()} ${realpathSync(journal.file)} ${statSync(journal.file).ino}`;
    const kept = journal.get<{ id: string; location: string }>("facts", "lineage");
    this.#lineage = kept?.location === location ? kept.id : randomUUID();
    this.#copied = kept !== undefined && kept.location !== location;
    this.instance = `${this.#lineage} ${randomUUID()}`;
    journal.put("facts", "lineage", { id: this.#lineage, location });
  }

  async connect(): Promise<void> {
    const { journal } = this.options;
    const {
      previousRunner,
      now,
      restoredAt = 0,
      others,
    } = await this.#beat({ wantsLease: false }).catch(explainMissingRoute);
    // Our name is in use from another journal file, so this one is a copy. Take a new name.
    if (others.some(({ runner, instance }) => runner === this.name && !this.#isOurs(instance))) {
      this.name = randomUUID();
      this.#replacesAnother = true;
    }
    const othersMayHaveRun = this.#copied || (previousRunner !== undefined && previousRunner !== this.name);
    const recordedSince = journal.get<number>("facts", "recordedSince") ?? (this.fresh ? restoredAt : 0);
    this.#setRecordedSince(othersMayHaveRun ? Math.max(now, recordedSince) : recordedSince);
    this.#noteRestore(restoredAt);
    journal.put("facts", "name", this.name);
    await this.#beat();
  }

  /** Sends heartbeats until `leave` is called. */
  start(): void {
    const { heartbeatMs = HEARTBEAT_MS, journal, onError, onNotice } = this.options;
    const round = async () => {
      const before = this.roster;
      const roster = await this.#beat();
      if (roster.hasLease !== before.hasLease) onNotice?.(roster.hasLease ? TAKING_OVER : STANDING_BY);
      journal.flush();
      this.onRoster(roster);
    };
    this.#polling = poll(round, { everyMs: heartbeatMs, onError });
  }

  /** Releases the lease, so that a standby runner can take over without waiting for missed heartbeats. */
  async leave(): Promise<void> {
    const signal = AbortSignal.timeout(LEAVE_TIMEOUT_MS);
    await Promise.race([this.#polling?.stop(), once(signal, "abort")]);
    await this.#beat({ ended: [this.instance] }, signal).catch(() => {});
  }

  /** Whether work queued at `time` may have been done by a runner with a different journal. */
  mayLackRecordOf(time: number): boolean {
    return time < this.#recordedSince;
  }

  /** Whether the instance was alive so recently that it may only be suspended or disconnected. */
  mayStillFinish(instance: string): boolean {
    return this.#lastAlive.has(instance);
  }

  async step(step: MessageStep): Promise<StepOutcome> {
    return stepOutcomeSchema.parse(await this.options.post("messages", step));
  }

  #isOurs(instance: string): boolean {
    return instance.startsWith(this.#lineage);
  }

  #setRecordedSince(time: number): void {
    this.#recordedSince = time;
    this.options.journal.put("facts", "recordedSince", time);
  }

  async #beat(
    more: Partial<Heartbeat> = {},
    signal = AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS),
  ): Promise<Roster> {
    const { post, wantsLease } = this.options;
    const heartbeat: Heartbeat = {
      runner: this.name,
      instance: this.instance,
      wantsLease,
      cursor: this.cursor,
      ended: this.roster.others.map(({ instance }) => instance).filter((each) => this.#isOurs(each)),
      silent: this.#silent(),
      ...more,
    };
    try {
      this.#watch(rosterSchema.parse(await post("heartbeat", heartbeat, signal)));
      return this.roster;
    } catch (error) {
      // The console may be unreachable for the others too, so reset their missed counts.
      for (const watched of this.#watched.values()) watched.missed = 0;
      throw error;
    }
  }

  #watch(roster: Roster): void {
    const restored = this.roster.now > 0 && roster.restoredAt !== this.roster.restoredAt;
    const before = new Map(restored ? [] : this.#watched);
    if (restored) this.#noteRestore(roster.restoredAt);
    this.#watched.clear();
    for (const [instance, ago] of this.#lastAlive)
      if (ago < UNFINISHED_BEATS) this.#lastAlive.set(instance, ago + 1);
      else this.#lastAlive.delete(instance);
    for (const { instance, beats } of roster.others) {
      const last = before.get(instance);
      const alive = last !== undefined && beats > last.beats;
      const missed = last && !alive ? last.missed + 1 : 0;
      this.#watched.set(instance, { beats, missed, wasAlive: alive || last?.wasAlive === true });
      if (alive) this.#lastAlive.set(instance, 0);
      if (alive && roster.now > this.#recordedSince)
        this.#setRecordedSince(roster.now + SHARING_NOTED_EVERY_MS);
    }
    this.roster = roster;
  }

  #noteRestore(restoredAt = 0): void {
    const { journal, onNotice } = this.options;
    const known = journal.get<number>("facts", "restoredAt");
    if (known !== undefined && known !== restoredAt) onNotice?.(RESTORED);
    journal.put("facts", "restoredAt", restoredAt);
  }

  #silent(): Heartbeat["silent"] {
    const mayReplace = this.#replacesAnother || this.roster.restoredAt !== undefined;
    return [...this.#watched].flatMap(([instance, { beats, missed, wasAlive }]) => {
      if (missed < SILENT_BEATS) return [];
      // An instance that was seen alive may only be suspended or disconnected, so its turns may continue.
      const fail = mayReplace && !wasAlive ? "all" : missed >= BLOCKING_BEATS ? "blocking" : "none";
      return { instance, beats, fail };
    });
  }
}

export const STANDING_BY =
  "Standing by: another runner answers this agent's sealed messages. This one takes over when that one stops.";
const RESTORED =
  "The console was restored from a backup, so what was sent to it since is gone. The runner resumes where it was, and runs nothing twice.";
const TAKING_OVER = "Taking over: this runner now answers the agent's sealed messages.";

function explainMissingRoute(cause: unknown): never {
  if (cause instanceof ConsoleError && cause.status === 404 && !cause.byConsole)
    throw new Error("The console is older than this runner. Upgrade the console first.", { cause });
  throw cause;
}
