import { type Alert, activityApi, type DecisionRow, MAX_OPEN_TURNS } from "@/lib/api/activity";
import type { ApiClient } from "@/lib/api/client";
import { type Decision, openDecision } from "@/lib/client/activity/decision";
import type { TurnSummary } from "@/lib/client/activity/turn";
import type { Usage } from "@/lib/client/activity/usage";
import type { EventHub } from "@/lib/client/events/event-hub";
import type { Settings } from "@/lib/client/settings/settings";
import { sealValue, unsealValue } from "@/lib/client/store/sealed-store";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import { raceTimeout } from "@/lib/network/timeout";
import { Approvals } from "./approvals";
import { RecordStore } from "./record-store";
import { type NewTurn, type RecordListener, TurnRecord } from "./turn-record";
import { UsageMeter } from "./usage-meter";

/** How often it reports while a turn is open, or there is no event stream. */
const SYNC_EVERY_MS = 3000;
/** How long a change waits for others to join it. A quick turn is then written once. */
const DELAY_MS = { state: 150, output: 500 };
const SYNC_TIMEOUT_MS = 20_000;
const LAST_SYNC_MS = 1500;
const FAILURE_ALERT_EVERY_MS = 60_000;
/** How long a retry is offered again, in case its message has not been read yet. */
const RETRY_WAIT_MS = 60_000;
const MAX_ALERTS = 20;

type ActivityLogOptions = {
  api: ApiClient;
  journal: SqliteStore;
  events: EventHub;
  readSettings(): Promise<Settings>;
  syncEveryMs?: number;
  approvalTimeoutMs?: number;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** Sends an agent's turn records to the console, and carries out its owner's decisions about them. */
export class ActivityLog {
  readonly approvals: Approvals;
  readonly meter: UsageMeter;
  /** Returns whether it has taken up the request to run a turn again. */
  onRetry = (_turnId: string): boolean => false;
  readonly #listeners = new Set<() => void>();
  readonly #name: string;
  readonly #store: RecordStore;
  readonly #open = new Map<string, TurnRecord>();
  readonly #changed = new Set<TurnRecord>();
  /** The decisions that the console holds, by id. One that is not valid is `undefined`. */
  #decisions = new Map<string, Decision | undefined>();
  readonly #handled = new Set<string>();
  readonly #alerts: Alert[] = [];
  #wantsAlerts = false;
  #failureAlertAt = 0;
  #isBudgetKnown = false;
  #wasSpent = false;
  #retryUntil = 0;
  #timer: { handle: NodeJS.Timeout; at: number } | undefined;
  #savingSoon: NodeJS.Timeout | undefined;
  #polling: Poller | undefined;

  constructor(readonly options: ActivityLogOptions) {
    this.#name = options.journal.identity.name;
    this.#store = new RecordStore(options.journal);
    this.meter = new UsageMeter(options.journal);
    this.approvals = new Approvals(options.readSettings, options.approvalTimeoutMs);
  }

  /** Resolves once the budget is known, so that no turn begins past it. */
  async start(): Promise<void> {
    const { events, syncEveryMs = SYNC_EVERY_MS, onError } = this.options;
    for (const turn of this.#store.recover()) this.#countFailure(turn);
    let onSynced = () => {};
    const synced = new Promise<void>((resolve) => {
      onSynced = resolve;
    });
    this.#polling = startPolling(() => this.#sync().finally(onSynced), {
      everyMs: syncEveryMs,
      // Ticks are left out, so that an idle runner makes no request for this.
      wakeOn: (wake) =>
        events.subscribe((event) => {
          const isOwn = "agent" in event && event.agent === this.#name;
          if (event.type === "open" || event.type === "closed" || (isOwn && event.type === "settings"))
            this.#isBudgetKnown = false;
          else if (!isOwn || event.type !== "decisions") return;
          wake();
        }),
      canWait: () =>
        events.covers(this.#name) &&
        this.#open.size === 0 &&
        !this.#wasSpent &&
        Date.now() > this.#retryUntil,
      onError,
    });
    await synced;
  }

  /** Call it after the last turn has ended. What the console does not take now is sent at the next start. */
  async stop(): Promise<void> {
    for (const record of this.#open.values()) record.end("skipped", "Its runner stopped before it began.");
    const polling = this.#polling;
    this.#polling = undefined;
    clearTimeout(this.#timer?.handle);
    this.#save();
    const flush = async () => {
      await polling?.stop();
      if (this.#store.hasUnsent) await this.#send(AbortSignal.timeout(LAST_SYNC_MS));
    };
    await raceTimeout(LAST_SYNC_MS, flush()).catch(() => {});
  }

  /** Calls `listener` when a queued turn may have been stopped, or the budget has room again. */
  subscribe(listener: () => void): void {
    this.#listeners.add(listener);
  }

  /** Returns the turn's record, which starts as queued. */
  open(turn: NewTurn): TurnRecord {
    const known = this.#open.get(turn.id);
    if (known) return known;
    const record = new TurnRecord(turn, this.#onChange);
    this.#open.set(turn.id, record);
    this.#onChange(record, "state");
    if (this.#stopsFor(turn.id).length > 0) this.#stop(record);
    return record;
  }

  /** Drops the record of a queued turn that another runner has, or that will be offered again. */
  abandon(record: TurnRecord): void {
    const { id } = record.summary;
    if (this.#store.has(id)) record.end("skipped", "It did not begin on this runner.");
    else if (this.#open.delete(id)) this.#changed.delete(record);
  }

  readonly #onChange: RecordListener = (record, change, used) => {
    const { summary } = record;
    if (used) this.meter.add(used);
    this.#changed.add(record);
    if (change === "state") {
      if (!record.isOpen) this.#open.delete(summary.id);
      // A Stop stays at the console until it has had its effect, so a restart cannot lose it.
      if (!record.isOpen && summary.state !== "skipped")
        for (const id of this.#stopsFor(summary.id)) this.#handled.add(id);
      if (summary.state === "failed") this.#countFailure(summary);
      if (summary.state === "needs-approval") this.#alert({ kind: "approval", turn: summary.id });
      // A task has its own durable record, so the many quick ones are saved together.
      if (summary.source !== "task" || this.#store.has(summary.id)) this.#save();
      else if (!record.isOpen) this.#saveEndedSoon();
    }
    const at = Date.now() + DELAY_MS[change];
    if (!this.#polling || (this.#timer && this.#timer.at <= at)) return;
    clearTimeout(this.#timer?.handle);
    const handle = setTimeout(() => {
      this.#timer = undefined;
      this.#save();
      this.#polling?.wake();
    }, DELAY_MS[change]);
    this.#timer = { handle, at };
  };

  /** After the tasks' results have left, while the runner would only wait for the console's response. */
  #saveEndedSoon(): void {
    this.#savingSoon ??= setTimeout(() => {
      this.#savingSoon = undefined;
      if (!this.#polling) return;
      const ended = [...this.#changed].filter(({ isOpen }) => !isOpen);
      this.#store.save(ended);
      for (const record of ended) this.#changed.delete(record);
    });
  }

  #save(): void {
    this.#store.save([...this.#changed]);
    this.#changed.clear();
    this.meter.save();
  }

  #countFailure({ id, error, endedAt: at = Date.now() }: TurnSummary): void {
    this.meter.add({ failed: 1 }, { id, at, error: error?.slice(0, 300) });
    if (Date.now() - this.#failureAlertAt < FAILURE_ALERT_EVERY_MS) return;
    this.#failureAlertAt = Date.now();
    this.#alert({ kind: "failed", turn: id });
  }

  #alert(alert: Alert): void {
    if (this.#alerts.length < MAX_ALERTS) this.#alerts.push(alert);
  }

  async #sync(): Promise<void> {
    const { events, readSettings } = this.options;
    // Settings that cannot be read must not hold the records back. The last known budget holds meanwhile.
    const refresh = async () => {
      this.#isBudgetKnown = events.covers(this.#name);
      this.meter.set({ budget: (await readSettings()).budget });
    };
    const [budget] = await Promise.allSettled([this.#isBudgetKnown || refresh()]);
    this.#isBudgetKnown &&= budget.status === "fulfilled";
    if (!this.#polling) return;
    const decisions = await this.#send(AbortSignal.timeout(SYNC_TIMEOUT_MS));
    if (!this.#polling) return;
    await this.#applyDecisions(decisions);
    this.#checkBudget();
    this.meter.save();
    // Records that were saved during this round wait for the timer, unless there is a whole batch of them.
    const hasRecords = this.#timer ? this.#store.hasFullBatch : this.#store.hasUnsent;
    if (hasRecords || this.#handled.size > 0 || this.#alerts.length > 0) this.#polling?.wake();
    if (budget.status === "rejected") throw budget.reason;
  }

  async #send(signal: AbortSignal): Promise<DecisionRow[]> {
    const { api, journal } = this.options;
    const { meter } = this;
    const { turns, acknowledge } = this.#store.nextBatch();
    const { runner, own } = meter.state;
    const usage = meter.hasUnsent ? { runner, sealed: sealValue(journal.identity, own) } : undefined;
    // An alert tells the console how a turn ended, so none is sent until it says that the owner wants them.
    const [alerts, handled] = [this.#wantsAlerts ? [...this.#alerts] : [], [...this.#handled]];
    const alive = [...this.#open.keys()].slice(0, MAX_OPEN_TURNS);
    const body = { turns, alive, usage, alerts, handled };
    const reply = await api(activityApi.sync, { name: this.#name, body, signal });
    acknowledge();
    meter.hasUnsent &&= meter.state.own !== own;
    for (const id of handled) this.#handled.delete(id);
    this.#wantsAlerts = reply.wantsAlerts;
    this.#alerts.splice(0, reply.wantsAlerts ? alerts.length : MAX_ALERTS);
    const others = reply.usage.filter((row) => row.runner !== runner);
    meter.set({ others: others.flatMap(({ sealed }) => unsealValue<Usage>(journal.identity, sealed) ?? []) });
    return reply.decisions;
  }

  async #applyDecisions(rows: DecisionRow[]): Promise<void> {
    const known = this.#decisions;
    const { identity } = this.options.journal;
    const opened = rows.map(
      async ({ id, sealed }) =>
        [id, known.has(id) ? known.get(id) : await openDecision(identity, sealed)] as const,
    );
    this.#decisions = new Map(await Promise.all(opened));
    for (const [id, decision] of this.#decisions) {
      if (decision && this.#apply(decision)) this.#handled.add(id);
      else if (decision?.action === "retry" && !known.has(id)) this.#retryUntil = Date.now() + RETRY_WAIT_MS;
    }
  }

  #apply(decision: Decision): boolean {
    if (decision.action === "retry") return this.onRetry(decision.turn);
    if (decision.action !== "stop") return this.approvals.decide(decision);
    const record = this.#open.get(decision.turn);
    if (record && !record.isStopped) this.#stop(record);
    return false;
  }

  #stop(record: TurnRecord): void {
    record.stop();
    this.#notify();
  }

  #stopsFor(turnId: string): string[] {
    return [...this.#decisions].flatMap(([id, each]) =>
      each?.action === "stop" && each.turn === turnId ? id : [],
    );
  }

  #checkBudget(): void {
    const { isSpent } = this.meter;
    if (this.meter.takeAnnouncement()) {
      this.options.onNotice?.(
        "The agent has reached its daily budget. Its turns wait until midnight UTC, or until it is raised.",
      );
      this.#alert({ kind: "budget" });
    }
    if (this.#wasSpent !== isSpent) this.#notify();
    this.#wasSpent = isSpent;
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
