import { randomUUID } from "node:crypto";
import type { ReportVerdict, TaskTurn, WorkerEvent } from "@/lib/a2a/task/worker-protocol";
import { ConsoleError } from "@/lib/api/console-request";
import type { LinkedReport as Report } from "@/lib/api/runners";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { withRetry } from "@/lib/network/retry";
import { UNSENT_REPORTS } from "../../state/collections";
import { turnKey } from "./turn-journal";

/** In characters. Even with the worst JSON escaping, this fits in one request. */
const MAX_TEXT_LENGTH = 128 * 1024;
/** In bytes, and under the 1 MiB that nginx takes by default. */
const MAX_REQUEST_BYTES = 900 * 1024;
const MAX_REPORTS_PER_REQUEST = 500;

/** How much of one turn's log may wait for the console, in characters. The terminal has all of it. */
const MAX_WAITING_LOG = 512 * 1024;
/** The approximate size of a report without its text. */
const REPORT_OVERHEAD = 200;
const LOG_GAP = "[Part of the log is left out here. The runner's terminal has all of it.]";

/** All events that are merged into one report share its `verdict`. */
type QueuedReport = { report: Report; verdict: Promise<ReportVerdict>; settle(verdict: ReportVerdict): void };

type TurnState = {
  /** The turn's `text`, `artifact` and `finish` reports. */
  results: Report[];
  waitingLog: number;
  droppingLog: boolean;
};

/** Retries every failure, unless the console itself has rejected the request for good. */
export const CONSOLE_RETRY_OPTIONS = {
  backoff: { firstMs: 50, maxMs: 3000, maxRetryAfterMs: 3000 },
  shouldRetry: (error: unknown) => !(error instanceof ConsoleError && error.fromConsole && !error.transient),
};

const sizeOf = (report: Report): number => Buffer.byteLength(JSON.stringify(report));

type TaskReporterOptions = {
  post(reports: Report[]): Promise<ReportVerdict[]>;
  onError(error: unknown): void;
  /** Once this is aborted, failed requests are no longer retried. */
  signal: AbortSignal;
  journal: SqliteStore;
  /** Reports are numbered from here. A resumed turn's must come after those of the earlier run. */
  firstNumber?: number;
};

/** Sends every turn's events to the console in order and in batches, and retries until acknowledged. */
export class TaskReporter {
  readonly #queue: QueuedReport[] = [];
  /** Each turn's last report that is still queued. A further event of the same type is merged into it. */
  readonly #open = new Map<TaskTurn, QueuedReport>();
  /** Abandoned reports, and all later ones of the same turns, because a reply must have no gaps. */
  readonly #unsent: Report[] = [];
  readonly #turns = new WeakMap<TaskTurn, TurnState>();
  readonly #run = randomUUID();
  /** Whether this run has reports that the console has not acknowledged. */
  hasUnsent = false;
  #count: number;
  #sending = false;

  constructor(readonly options: TaskReporterOptions) {
    this.#count = options.firstNumber ?? 0;
  }

  /** Sends the reports that earlier runs could not deliver. */
  async recover(): Promise<void> {
    const { journal } = this.options;
    for (const run of journal.ids(UNSENT_REPORTS).filter((each) => each !== this.#run)) {
      const reports = journal.get<Report[]>(UNSENT_REPORTS, run);
      if (!reports) continue;
      await this.resend(reports);
      journal.delete(UNSENT_REPORTS, run);
    }
  }

  /** Sends reports that are already numbered. This is idempotent: the console skips those that it has. */
  async resend(reports: Report[]): Promise<void> {
    await Promise.all(reports.map((report) => this.#enqueue(report).verdict));
  }

  /** The reports so far that make up a turn's result. */
  resultsOf(turn: TaskTurn): Report[] {
    return this.#stateOf(turn).results;
  }

  /** Resolves once the console has the event, or with `stop` if delivery is abandoned. Never rejects. */
  send(turn: TaskTurn, event: WorkerEvent): Promise<ReportVerdict> {
    const text = event.type === "text" || event.type === "finish" ? (event.text ?? "") : "";
    if (text.length > MAX_TEXT_LENGTH) {
      for (let start = 0; start < text.length; start += MAX_TEXT_LENGTH)
        void this.send(turn, { type: "text", text: text.slice(start, start + MAX_TEXT_LENGTH) });
      return this.send(turn, event.type === "finish" ? { ...event, text: undefined } : { type: "alive" });
    }
    return event.type === "log" ? this.#sendLog(turn, event.text) : this.#add(turn, event).verdict;
  }

  #sendLog(turn: TaskTurn, whole: string): Promise<ReportVerdict> {
    const state = this.#stateOf(turn);
    const full = state.waitingLog > MAX_WAITING_LOG;
    if (full && state.droppingLog) return Promise.resolve("go");
    state.droppingLog = full;
    const fitting = whole.length > MAX_TEXT_LENGTH ? `${whole.slice(0, MAX_TEXT_LENGTH)}\n${LOG_GAP}` : whole;
    const text = full ? LOG_GAP : fitting;
    const size = text.length + REPORT_OVERHEAD;
    state.waitingLog += size;
    return this.#add(turn, { type: "log", text }).verdict.finally(() => {
      state.waitingLog -= size;
    });
  }

  #stateOf(turn: TaskTurn): TurnState {
    return getOrCreate(this.#turns, turn, () => ({ results: [], waitingLog: 0, droppingLog: false }));
  }

  #add(turn: TaskTurn, event: WorkerEvent): QueuedReport {
    const last = this.#open.get(turn);
    const merged = last && mergeEvents(last.report.news, event);
    if (merged) {
      last.report.news = merged;
      return last;
    }
    const { results } = this.#stateOf(turn);
    const { taskId, lease } = turn;
    const report = { taskId, lease, n: ++this.#count, news: event, after: results.at(-1)?.n };
    if (["text", "artifact", "finish"].includes(event.type)) results.push(report);
    const queued = this.#enqueue(report);
    this.#open.set(turn, queued);
    return queued;
  }

  #enqueue(report: Report): QueuedReport {
    let settle = (_verdict: ReportVerdict) => {};
    const verdict = new Promise<ReportVerdict>((resolve) => {
      settle = resolve;
    });
    const queued = { report, verdict, settle };
    this.#queue.push(queued);
    if (!this.#sending) void this.#drain();
    return queued;
  }

  async #drain(): Promise<void> {
    this.#sending = true;
    while (this.#queue.length > 0) {
      await new Promise(setImmediate);
      const batch = this.#takeBatch();
      const lost = new Set(this.#unsent.map(turnKey));
      const deliverable: Report[] = [];
      for (const { report } of batch) (lost.has(turnKey(report)) ? this.#unsent : deliverable).push(report);
      const verdicts = deliverable.length > 0 ? await this.#deliver(deliverable) : [];
      if (this.hasUnsent || this.#unsent.length > 0) this.#keepUnsent([]);
      for (const { report, settle } of batch) settle(verdicts[deliverable.indexOf(report)] ?? "stop");
    }
    this.#sending = false;
  }

  #takeBatch(): QueuedReport[] {
    this.#open.clear();
    let size = 0;
    const end = this.#queue.findIndex(({ report }, index) => {
      size += sizeOf(report);
      return index > 0 && (size > MAX_REQUEST_BYTES || index === MAX_REPORTS_PER_REQUEST);
    });
    return this.#queue.splice(0, end < 0 ? this.#queue.length : end);
  }

  #deliver(reports: Report[]): Promise<ReportVerdict[]> {
    const { post, onError, signal } = this.options;
    const attempt = () =>
      post(reports).catch((error: unknown) => {
        onError(error);
        this.#keepUnsent(reports);
        throw error;
      });
    return withRetry(attempt, { ...CONSOLE_RETRY_OPTIONS, signal }).catch(() => {
      this.#unsent.push(...reports);
      return [];
    });
  }

  /** Saves all unacknowledged reports for a later run. Sending one twice is harmless. */
  #keepUnsent(inFlight: Report[]): void {
    // Stop merging: a report must not change after it has been saved.
    this.#open.clear();
    const waiting = [...this.#unsent, ...inFlight, ...this.#queue.map(({ report }) => report)];
    // Drop `start` reports: a turn whose start was never accepted has not run, and should be offered again.
    const kept = waiting.filter(({ news }) => news.type !== "start" && news.type !== "alive");
    this.hasUnsent = kept.length > 0;
    if (this.hasUnsent) this.options.journal.put(UNSENT_REPORTS, this.#run, kept);
    else this.options.journal.delete(UNSENT_REPORTS, this.#run);
  }
}

function mergeEvents(earlier: WorkerEvent, later: WorkerEvent): WorkerEvent | undefined {
  if (later.type === "alive") return earlier;
  if (earlier.type === "progress" && later.type === "progress") return later;
  if ((earlier.type !== "text" && earlier.type !== "log") || later.type !== earlier.type) return undefined;
  const text = earlier.text + (earlier.type === "log" ? "\n" : "") + later.text;
  return text.length > MAX_TEXT_LENGTH ? undefined : { type: earlier.type, text };
}
