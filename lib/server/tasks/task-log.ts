import type { TaskStateMachine } from "@/lib/a2a/state-machine";
import type { Database } from "../db/database";
import { inTransaction } from "../db/transaction";
import { type NewAuditEntry, TaskBatch } from "./batch";
import { TaskSignals } from "./signals";

type Work<T> = (batch: TaskBatch) => T | Promise<T>;
type PendingWrite = {
  work: Work<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
  sync: boolean;
};

const MAX_GATHER_TURNS = 8;

type TaskLogOptions = {
  /** The console's secret, which seals what only a task's owner may read. */
  secret: string;
  now?(): number;
  /** The agent whose home channel is set by environment variables. */
  fixedHomeAgent?: string;
};

/**
 * The only writer of tasks. Concurrent writes share one transaction and one disk flush (group commit), and
 * none is acknowledged before that flush.
 */
export class TaskLog {
  readonly signals = new TaskSignals();
  readonly #pending: PendingWrite[] = [];
  #writing: Promise<void> | undefined;

  readonly secret: string;
  readonly now: () => number;
  readonly #fixedHomeAgent: string | undefined;

  constructor(
    readonly db: Database,
    { secret, now = Date.now, fixedHomeAgent }: TaskLogOptions,
  ) {
    this.secret = secret;
    this.now = now;
    this.#fixedHomeAgent = fixedHomeAgent;
  }

  /**
   * `work` may run more than once, so it must have no side effects outside its batch. Pass `sync: false` for a write
   * that a power cut may undo without harm. The next fsync saves it too.
   */
  write<T>(work: Work<T>, { sync = true } = {}): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#pending.push({ work, resolve, reject, sync });
      this.#writing ??= this.#drain();
    });
  }

  /** Returns undefined if there is no such task. */
  change<T>(id: string, make: (machine: TaskStateMachine) => T): Promise<T | undefined> {
    return this.write(async (batch) => {
      const task = await batch.get(id);
      return task && batch.change(task, make);
    });
  }

  audit(entry: NewAuditEntry): Promise<void> {
    return this.write((batch) => batch.audit(entry));
  }

  async idle(): Promise<void> {
    await this.#writing;
  }

  async #drain(): Promise<void> {
    do {
      await this.#gather();
      // Offers go last, so that they see the tasks that this group adds.
      const group = this.#pending.splice(0).sort((a, b) => Number(b.sync) - Number(a.sync));
      // If the group fails, each write is retried alone, so that one bad write does not fail the others.
      await this.#commit(group).catch(async () => {
        for (const one of group) await this.#commit([one]).catch(one.reject);
      });
    } while (this.#pending.length > 0);
    this.#writing = undefined;
  }

  /** Yields to the event loop for as long as each turn brings more writes, so that they share one flush. */
  async #gather(): Promise<void> {
    for (let [turns, seen] = [0, 0]; turns < MAX_GATHER_TURNS && seen < this.#pending.length; turns++) {
      seen = this.#pending.length;
      await new Promise(setImmediate);
      await new Promise(setImmediate);
    }
  }

  /** Rejects only if nothing was written, so that the group can safely be retried. */
  async #commit(group: PendingWrite[]): Promise<void> {
    let finished: TaskBatch | undefined;
    const applyAll = async (transaction: Database) => {
      const batch = new TaskBatch(transaction, this.now(), this.secret, this.#fixedHomeAgent);
      const results: unknown[] = [];
      for (const { work } of group) results.push(await work(batch));
      await batch.finish();
      finished = batch;
      return results;
    };
    try {
      const results = await inTransaction(this.db, applyAll, { sync: group.some(({ sync }) => sync) });
      for (const [index, { resolve }] of group.entries()) resolve(results[index]);
    } catch (error) {
      if (!finished) throw error;
      // The commit may have succeeded even though its response was lost, so it is not retried.
      for (const { reject } of group) reject(error);
    }
    this.signals.broadcast([...(finished?.topics ?? [])]);
  }
}
