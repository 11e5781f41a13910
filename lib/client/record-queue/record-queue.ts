import pLimit from "p-limit";
import { v7 as uuid } from "uuid";
import type { Network } from "@/lib/network/network";
import { raceTimeout } from "@/lib/network/timeout";
import type { WriterAccount } from "../records/account";
import { isAttemptMined } from "../records/publisher";
import type { RecordWarning } from "../records/warning";
import { namesWrittenBy, type RecordWrite } from "../records/writes";
import { isStopped, QUEUED_PROGRESS, type StepProgress, toStoppedProgress } from "../steps";
import { getOrCreate } from "../store/get-or-create";
import type { SealedStore } from "../store/sealed-store";
import { awaitTransaction, RecordJobRun } from "./job-run";
import { JobDiscardedError, type JobSourceForm, type RecordJob, RecordJobStore } from "./job-store";

export type QueuedRecordJob = RecordJob & {
  /** The first earlier job that blocks this one. */
  waitsFor?: RecordJob;
  /** False if the job could not be saved, so it is lost when this tab closes. */
  durable: boolean;
};

export type RecordJobOutcome = { warnings: RecordWarning[] } | { error: unknown };

type RecordQueueOptions = {
  network: Network;
  store(): SealedStore;
  /** With an account, jobs survive failures and reloads. Without, a job ends when its caller returns. */
  account?: WriterAccount;
  /** `written` is true if this tab made the change, so that it can notify other tabs. */
  onChange?(jobs: QueuedRecordJob[], written: boolean): void;
  /** Called when a job's write is on the chain, before the job leaves the queue. */
  onPublished?(job: RecordJob, warnings: RecordWarning[]): Promise<void>;
};

/** Why a job runs. `asked`: on request. `landed`: it stopped, but was mined. `found`: seen in the store. */
type RunReason = "asked" | "landed" | "found";

const POLL_MS = 1000;

/**
 * The durable queue for all of a device's record writes. A name's jobs run in request order across tabs and
 * processes, and each is prepared only when its turn comes. A running job holds a lock, so acquiring the lock
 * of an unfinished job proves that its tab was closed.
 */
export class RecordQueue {
  readonly #options: RecordQueueOptions;
  readonly #jobs: RecordJobStore;
  readonly #runs = new Map<string, RecordJobRun>();
  /** Jobs whose lock this tab holds or awaits, and the subset that was requested in this tab. */
  readonly #watched = new Set<string>();
  readonly #requested = new Set<string>();
  readonly #adding = pLimit(1);
  readonly #waiters = new Set<() => void>();
  #abortController = new AbortController();

  constructor(options: RecordQueueOptions) {
    this.#options = options;
    this.#jobs = new RecordJobStore(options.store, (written) => {
      for (const wake of this.#waiters) wake();
      this.#waiters.clear();
      options.onChange?.(this.jobs, written);
    });
  }

  get jobs(): QueuedRecordJob[] {
    return this.#jobs.all.map((job) => ({
      ...job,
      progress: this.#progressOf(job),
      waitsFor: this.#jobs.blockersOf(job)[0],
      durable: this.#jobs.isDurable(job.id),
    }));
  }

  /** Resolves once the job is queued. `ended` never rejects. Pass `account` if the queue has none. */
  add(write: RecordWrite, { form, account }: { form?: JobSourceForm; account?: WriterAccount } = {}) {
    const job = { id: uuid(), write, form, progress: QUEUED_PROGRESS };
    return this.#adding(
      () =>
        new Promise<{ ended: Promise<RecordJobOutcome> }>((resolve, reject) => {
          const append = () => this.#jobs.append(job).then(() => resolve({ ended }));
          const ended: Promise<RecordJobOutcome> = this.#lockAndRun(job.id, "asked", account, append);
          void ended.then((outcome) => "error" in outcome && reject(outcome.error));
        }),
    );
  }

  async retry(id: string): Promise<void> {
    if (!this.#requested.has(id)) await this.#lockAndRun(id, "asked");
  }

  async discard(id: string): Promise<void> {
    const job = this.#jobs.get(id);
    this.#runs.delete(id);
    if (job?.published) await this.#options.onPublished?.(job, []);
    await this.#jobs.remove(id);
  }

  /** Loads the jobs that other tabs have queued, and takes over any whose tab was closed. */
  async refresh(): Promise<void> {
    await this.#jobs.load();
    this.#watch(this.#jobs.all);
  }

  /** Resumes each stopped job whose transaction has since been mined. */
  async resumeMined(): Promise<void> {
    const idle = (job: RecordJob) => isStopped(job.progress) && !job.published && !this.#watched.has(job.id);
    for (const job of this.#jobs.all.filter(idle))
      if ((await isAttemptMined(this.#options.network, job)) && idle(job))
        void this.#lockAndRun(job.id, "landed");
  }

  /** The members whose removal from a biome is queued on this device, and not yet published. */
  async pendingRemovals(biome: string): Promise<string[]> {
    await this.#jobs.load();
    this.#watch(this.#jobs.all.filter(({ write }) => namesWrittenBy(write).includes(biome)));
    return this.#jobs.pendingRemovals(biome);
  }

  /** Aborts every job at its next step. The jobs stay in the store, and `refresh` resumes them. */
  stop(): void {
    this.#abortController.abort();
    this.#abortController = new AbortController();
    this.#runs.clear();
  }

  /** Without Web Locks, another tab's job may be dead. It shows as interrupted, and the user decides. */
  #progressOf({ id, progress }: RecordJob): StepProgress {
    const isUnknown = !this.#options.store().locksAreShared && !this.#watched.has(id);
    return isUnknown && progress.status === "running" ? { ...progress, status: "interrupted" } : progress;
  }

  #watch(jobs: RecordJob[]): void {
    for (const job of jobs) {
      const mayBeAbandoned = !this.#options.account || !isStopped(this.#progressOf(job));
      if (mayBeAbandoned && !this.#watched.has(job.id)) void this.#lockAndRun(job.id, "found");
    }
  }

  async #lockAndRun(
    id: string,
    reason: RunReason,
    account = this.#options.account,
    append?: () => Promise<void>,
  ): Promise<RecordJobOutcome> {
    const { signal } = this.#abortController;
    this.#watched.add(id);
    if (reason === "asked") this.#requested.add(id);
    try {
      return await this.#options.store().withLock(`record job ${id}`, async () => {
        await (append ? append() : this.#jobs.load());
        signal.throwIfAborted();
        const job = this.#jobs.get(id);
        if (!job) throw new JobDiscardedError();
        if (!account) await this.#dropAbandoned(job);
        else if (reason !== "found" || !isStopped(job.progress))
          return this.#run(job, account, reason, signal);
        return { warnings: [] };
      });
    } catch (error) {
      return { error };
    } finally {
      if (reason === "asked") this.#requested.delete(id);
      if (!this.#requested.has(id)) this.#watched.delete(id);
    }
  }

  /** Removes a job whose caller has exited, after waiting for its transaction, which later jobs depend on. */
  async #dropAbandoned({ id, tx }: RecordJob): Promise<void> {
    if (tx) await awaitTransaction(this.#options.network, tx).catch(() => {});
    await this.#jobs.remove(id);
  }

  async #run(
    job: RecordJob,
    account: WriterAccount,
    reason: RunReason,
    signal: AbortSignal,
  ): Promise<RecordJobOutcome> {
    const { id, write, progress } = job;
    const run = getOrCreate(this.#runs, id, () => new RecordJobRun(id, this.#jobs, account, signal));
    try {
      if (isStopped(progress)) await this.#jobs.update(id, { progress: { ...progress, status: "running" } });
      await this.#waitForTurn(id, signal);
      await this.#withNameLocks(namesWrittenBy(write).toSorted(), () =>
        run.run({ mayPrompt: reason === "asked" }),
      );
      signal.throwIfAborted();
      const { steps } = run.state.progress;
      await this.#jobs.update(id, { progress: { steps, at: steps.length, status: "done" } });
      await this.#options.onPublished?.(run.state, run.warnings);
      this.#runs.delete(id);
      await this.#jobs.remove(id);
      return { warnings: run.warnings };
    } catch (error) {
      const stopped = this.#jobs.get(id);
      if (signal.aborted || !stopped || error instanceof JobDiscardedError) await this.#jobs.load();
      else if (this.#options.account)
        await this.#jobs.update(id, { progress: toStoppedProgress(stopped.progress, error) });
      // A job with a pending transaction stays queued, so that the name's next job waits for it to be mined.
      else if (stopped.published || !stopped.tx) await this.#jobs.remove(id);
      if (!this.#options.account || !stopped) this.#runs.delete(id);
      return { error };
    }
  }

  async #waitForTurn(id: string, signal: AbortSignal): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      const job = this.#jobs.get(id);
      if (!job) throw new JobDiscardedError();
      const blockers = this.#jobs.blockersOf(job);
      if (blockers.length === 0) return;
      this.#watch(blockers);
      const changed = new Promise<boolean>((resolve) => this.#waiters.add(() => resolve(true)));
      if (!(await raceTimeout(POLL_MS, changed))) await this.#jobs.load();
    }
  }

  /** Per-name locks also exclude jobs that this tab cannot see, because they are sealed to a newer key. */
  #withNameLocks([name, ...rest]: string[], work: () => Promise<void>): Promise<void> {
    return name
      ? this.#options.store().withLock(`records ${name}`, () => this.#withNameLocks(rest, work))
      : work();
  }
}
