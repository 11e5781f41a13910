import { setMaxListeners } from "node:events";
import type { JobTable, Tables } from "../db/tables";
import type { TaskSignals } from "../tasks/signals";
import { findDueJobs, JobLease, type JobQueue, LEASE_MS } from "./lease";

const RENEW_INTERVAL_MS = LEASE_MS / 4;

type JobWorkerOptions<Table extends JobTable> = Omit<JobQueue<Table>, "condition"> & {
  concurrency: number;
  /** Narrows the due rows, given how many jobs are running here. */
  condition?(running: number): JobQueue<Table>["condition"];
  /** It should end by releasing the lease. Otherwise the job runs again once the lease expires. */
  run(lease: JobLease<Table>, signal: AbortSignal): Promise<void>;
  timeoutMs?(row: Tables[Table]): number;
  /** Asked after each renewal. By default, a job is aborted once its lease is lost. */
  shouldAbort?(row: Tables[Table], isHeld: boolean): boolean | Promise<boolean>;
  /** The table's topic is signalled when a job ends, since that makes room for another. */
  signals?: TaskSignals;
  onError(error: unknown): void;
};

/** Runs a table's due rows as jobs, each under a lease. Jobs run concurrently, so a slow one blocks no other. */
export class JobWorker<Table extends JobTable> {
  /** Keyed by row. A database outage can expire these jobs' leases, but must not start them here again. */
  readonly #running = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly stopSignal = this.#stopping.signal;

  constructor(readonly options: JobWorkerOptions<Table>) {
    setMaxListeners(0, this.stopSignal);
  }

  async startDue(): Promise<void> {
    const { concurrency, condition, signals, table, onError } = this.options;
    const queue = () => ({ ...this.options, condition: condition?.(this.#running.size) });
    for (const key of await findDueJobs(queue(), concurrency - this.#running.size)) {
      const id = JSON.stringify(key);
      const lease =
        !this.#running.has(id) && !this.stopSignal.aborted && (await JobLease.claim(queue(), key));
      if (!lease) continue;
      const job = this.#run(lease)
        .catch(onError)
        .finally(() => {
          this.#running.delete(id);
          signals?.emit(table);
        });
      this.#running.set(id, job);
    }
  }

  /** Starts jobs whenever the table's topic is signalled, and polls for those that fall due, until stopped. */
  async watch(): Promise<void> {
    const { signals, table } = this.options;
    const options = { ms: Infinity, everyMs: 250, signal: this.stopSignal };
    await signals?.waitFor(table, () => this.startDue(), options);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  /** Aborts the running jobs, and waits for them to store their outcomes. */
  stop(): Promise<void> {
    this.#stopping.abort();
    return this.idle();
  }

  async #run(lease: JobLease<Table>): Promise<void> {
    const { run, timeoutMs, shouldAbort = (_, isHeld) => !isHeld, onError } = this.options;
    const controller = new AbortController();
    const abort = () => controller.abort();
    async function renew(): Promise<void> {
      if (await shouldAbort(lease.row, await lease.renew())) abort();
    }
    const renewal = setInterval(() => renew().catch(onError), RENEW_INTERVAL_MS);
    const timeout = timeoutMs && setTimeout(abort, timeoutMs(lease.row));
    this.stopSignal.addEventListener("abort", abort);
    if (this.stopSignal.aborted) abort();
    try {
      await run(lease, controller.signal);
    } finally {
      clearInterval(renewal);
      clearTimeout(timeout);
      this.stopSignal.removeEventListener("abort", abort);
    }
  }
}
