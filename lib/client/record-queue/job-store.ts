import pLimit from "p-limit";
import type { Hash } from "viem";
import { defineError } from "@/lib/protocol/errors";
import type { RecordJobState } from "../records/job-context";
import { membersRemovedBy, mustRunInOrder, type RecordWrite } from "../records/writes";
import type { StepProgress } from "../steps";
import type { SealedStore } from "../store/sealed-store";

const COLLECTION = "record jobs";

/** The form that submitted a write, and its contents then. `owner` is the agent that the draft is for. */
export type JobSourceForm = { id: string; owner?: string; draft?: unknown };

export type RecordJob = RecordJobState & {
  id: string;
  order: number;
  write: RecordWrite;
  form?: JobSourceForm;
  progress: StepProgress;
  /** Its latest transaction, until that is known to be mined or dropped. */
  tx?: Hash;
};

export class JobDiscardedError extends defineError("JobDiscardedError", "DISCARDED") {
  constructor() {
    super("The change was discarded.");
  }
}

/** Stores unfinished record jobs, one row each. All tabs or processes on a device share them. */
export class RecordJobStore {
  readonly #store: () => SealedStore;
  readonly #onChange: (written: boolean) => void;
  readonly #mutex = pLimit(1);
  readonly #jobs = new Map<string, RecordJob>();
  /** Jobs whose latest state could not be saved. They exist only in this tab or process. */
  readonly #unsaved = new Set<string>();

  constructor(store: () => SealedStore, onChange: (written: boolean) => void) {
    this.#store = store;
    this.#onChange = onChange;
  }

  /** The jobs in queue order, as of the last `load`. */
  get all(): RecordJob[] {
    return [...this.#jobs.values()].sort((a, b) => a.order - b.order || (a.id < b.id ? -1 : 1));
  }

  get(id: string): RecordJob | undefined {
    return this.#jobs.get(id);
  }

  isDurable(id: string): boolean {
    return !this.#unsaved.has(id);
  }

  /** The earlier jobs that must finish before this one can run. */
  blockersOf({ id, write }: RecordJob): RecordJob[] {
    const { all } = this;
    const position = all.findIndex((job) => job.id === id);
    return all.filter((job, index) => index < position && mustRunInOrder(job.write, write));
  }

  /** The members whose removal from a biome is queued, and not yet published. */
  pendingRemovals(biome: string): string[] {
    const unpublished = this.all.flatMap(({ write, published }) => (published ? [] : write));
    return membersRemovedBy(unpublished, biome);
  }

  load(): Promise<void> {
    return this.#mutex(() => this.#load());
  }

  /** `order` is assigned under a lock, so that every tab sees the same order. */
  append(job: Omit<RecordJob, "order">): Promise<void> {
    return this.#mutex(() =>
      this.#store().withLock("record queue", async () => {
        await this.#load();
        const { write } = job;
        const leavers = write.kind === "text" ? this.pendingRemovals(write.name) : undefined;
        await this.#put({ ...job, leavers, order: (this.all.at(-1)?.order ?? 0) + 1 });
      }),
    );
  }

  /** Rejects if any tab has discarded the job. */
  update(id: string, change: Partial<RecordJob>): Promise<void> {
    return this.#mutex(async () => {
      const job = this.#jobs.get(id);
      const isGone = this.isDurable(id) && !(await this.#store().ids(COLLECTION)).includes(id);
      if (!job || isGone) throw new JobDiscardedError();
      await this.#put({ ...job, ...change });
    });
  }

  remove(id: string): Promise<void> {
    return this.#mutex(async () => {
      await this.#store().delete(COLLECTION, id);
      this.#jobs.delete(id);
      this.#unsaved.delete(id);
      this.#onChange(true);
    });
  }

  async #load(): Promise<void> {
    const ids = await this.#store().ids(COLLECTION);
    if (ids.length + this.#jobs.size === 0) return;
    const rows = await Promise.all(ids.map((id) => this.#store().get<RecordJob>(COLLECTION, id)));
    for (const id of this.#jobs.keys()) if (this.isDurable(id) && !ids.includes(id)) this.#jobs.delete(id);
    for (const job of rows) if (job && this.isDurable(job.id)) this.#jobs.set(job.id, job);
    this.#onChange(false);
  }

  async #put(job: RecordJob): Promise<void> {
    const saved = await this.#store().put(COLLECTION, job.id, job);
    this.#jobs.set(job.id, job);
    this.#unsaved[saved ? "delete" : "add"](job.id);
    this.#onChange(true);
  }
}
