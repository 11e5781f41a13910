import { setMaxListeners } from "node:events";
import type { Topic } from "./signals";
import type { TaskLog } from "./task-log";

/** Runs the jobs that are due in the database. Jobs run concurrently, so a slow one blocks no other. */
export abstract class Errands {
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #stopping = new AbortController();
  /** The topic that is signalled when more jobs may be due. */
  abstract readonly topic: Topic;

  constructor(
    readonly log: TaskLog,
    readonly onError: (error: unknown) => void,
  ) {
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Starts the jobs that are due. It must claim each one, so that only one instance runs it. */
  abstract startDue(): Promise<void>;

  async idle(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.idle();
  }

  protected get busy(): number {
    return this.#underWay.size;
  }

  protected get stopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** The work is aborted after `ms`, or when the console stops. */
  protected start(ms: number, work: (control: AbortController) => Promise<void>): void {
    const control = new AbortController();
    const abort = () => control.abort();
    const timer = setTimeout(abort, ms);
    this.#stopping.signal.addEventListener("abort", abort);
    if (this.stopped) abort();
    const errand = work(control)
      .catch(this.onError)
      .finally(() => {
        clearTimeout(timer);
        this.#stopping.signal.removeEventListener("abort", abort);
        this.#underWay.delete(errand);
        this.log.signals.emit(this.topic);
      });
    this.#underWay.add(errand);
  }
}
