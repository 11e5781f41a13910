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
/** After this many heartbeats of ours with none of another runner's, that one loses the lease. */
const SILENT_BEATS = 4;
/** After this many, the sealed turns that it had begun are reported as failed. */
const UNFINISHED_BEATS = 15;
/** And after this many, its tasks fail if others in their contexts wait for them. */
const BLOCKING_BEATS = 20;
const SHARING_NOTED_EVERY_MS = 60_000;

/** Posts to one of the agent's `work/` routes, and gives the answer's JSON. */
export type PostWork = (route: string, json: unknown, signal?: AbortSignal) => Promise<unknown>;

type Options = {
  post: PostWork;
  journal: SqliteStore;
  wantsLease: boolean;
  heartbeatMs?: number;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** What has been seen of another instance. `missed` counts our heartbeats since its last. */
type Watched = { beats: number; missed: number; wasAlive: boolean };

/** A runner's place among the agent's other runners: its name, its heartbeat, and the lease on sealed messages. */
export class Presence {
  name: string;
  /** Its journal had nothing when it started. */
  readonly fresh: boolean;
  /** What the console said at the last heartbeat. */
  roster: Roster = { now: 0, hasLease: false, others: [], working: [] };
  /** How far this runner has come with sealed messages, for the console to keep. */
  cursor: Cursor | undefined;
  onRoster = (_roster: Roster) => {};
  readonly instance: string;
  /** Shared by all runs on this very journal file. They cannot overlap, so any other such instance has ended. */
  readonly #lineage: string;
  /** The journal is not where it was, so it may be an old copy that lacks the latest turns. */
  readonly #copied: boolean;
  /** For each other instance that was lately seen alive, how many heartbeats of ours ago that was. */
  readonly #lastAlive = new Map<string, number>();
  readonly #watched = new Map<string, Watched>();
  /** It may be the successor of a runner that the console still lists under another name. */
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
    // The journal is a copy, and the original may be in use.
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

  /** Keeps up the heartbeat until `leave`. */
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

  /** Frees the lease, so that a runner that stands by need not wait to see the heartbeat stop. */
  async leave(): Promise<void> {
    const signal = AbortSignal.timeout(LEAVE_TIMEOUT_MS);
    await Promise.race([this.#polling?.stop(), once(signal, "abort")]);
    await this.#beat({ ended: [this.instance] }, signal).catch(() => {});
  }

  /** Whether work that waited since `time` may have been done by a runner whose journal is not this one. */
  mayLackRecordOf(time: number): boolean {
    return time < this.#recordedSince;
  }

  /** Whether another instance was alive so lately that it may only be asleep or cut off. */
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
      // The others may not have reached the console either.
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
      // One that was seen alive may only be asleep or cut off, and its turns then go on.
      const fail = mayReplace && !wasAlive ? "all" : missed >= BLOCKING_BEATS ? "blocking" : "none";
      return { instance, beats, fail };
    });
  }
}

export const STANDING_BY =
  "Standing by: another runner answers this agent's sealed messages. This one takes over when that one stops.";
const RESTORED =
  "The console was restored from a backup, so what was sent to it since is gone. The runner keeps its place, and runs nothing a second time.";
const TAKING_OVER = "Taking over: this runner now answers the agent's sealed messages.";

function explainMissingRoute(cause: unknown): never {
  if (cause instanceof ConsoleError && cause.status === 404 && !cause.byConsole)
    throw new Error("The console is older than this runner. Upgrade the console first.", { cause });
  throw cause;
}
