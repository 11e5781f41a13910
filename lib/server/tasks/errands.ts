import { setMaxListeners } from "node:events";
import type { Topic } from "./signals";
import type { TaskLog } from "./task-log";

/** Work that the database says is due. Each piece runs apart, so that a slow one holds up no other. */
export abstract class Errands {
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #stopping = new AbortController();
  /** It is signalled when more may be due. */
  abstract readonly topic: Topic;

  constructor(
    readonly log: TaskLog,
    readonly onError: (error: unknown) => void,
  ) {
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Of several instances, only one may get each piece. */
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
