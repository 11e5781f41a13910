import { setMaxListeners } from "node:events";
import type { SignalTopic } from "../tasks/signals";
import type { TaskLog } from "../tasks/task-log";

/** Runs the jobs that are due in the database. Jobs run concurrently, so a slow one blocks no other. */
export abstract class JobWorker {
  readonly #running = new Set<Promise<unknown>>();
  readonly #stopping = new AbortController();
  /** The topic that is signalled when more jobs may be due. */
  abstract readonly topic: SignalTopic;

  constructor(
    readonly log: TaskLog,
    readonly onError: (error: unknown) => void,
  ) {
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Starts the jobs that are due. It must claim each one, so that only one instance runs it. */
  abstract startDue(): Promise<void>;

  async idle(): Promise<void> {
    await Promise.all(this.#running);
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.idle();
  }

  protected get runningCount(): number {
    return this.#running.size;
  }

  protected get stopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** The work is aborted after `ms`, or when the console stops. */
  protected start(ms: number, work: (controller: AbortController) => Promise<void>): void {
    const controller = new AbortController();
    const abort = () => controller.abort();
    const timer = setTimeout(abort, ms);
    this.#stopping.signal.addEventListener("abort", abort);
    if (this.stopped) abort();
    const job = work(controller)
      .catch(this.onError)
      .finally(() => {
        clearTimeout(timer);
        this.#stopping.signal.removeEventListener("abort", abort);
        this.#running.delete(job);
        this.log.signals.emit(this.topic);
      });
    this.#running.add(job);
  }
}
