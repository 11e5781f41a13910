import { EventEmitter } from "node:events";
import type { AgentEventType } from "@/lib/api/events";
import type { JobTable } from "../db/tables";

/** `changed` and `settled` are followed by a task's id, `document` by its own, and the rest by an endpoint's. */
export type SignalTopic =
  `${"changed" | "settled" | "document" | AgentEventType}:${string}` | "block" | JobTable;

type WaitOptions = {
  ms: number;
  signal?: AbortSignal;
  /** Also poll this often, in case no signal arrives. */
  everyMs?: number;
};

/** Wake-up signals. A waiter rereads the database, so a missed signal only delays it. */
export class TaskSignals {
  readonly #emitter = new EventEmitter().setMaxListeners(0);

  #closed = false;
  /** Forwards announced topics to the other instances. */
  onBroadcast: ((topics: SignalTopic[]) => void) | undefined;

  get closed(): boolean {
    return this.#closed;
  }

  /** Returns a function that unsubscribes. */
  on(topic: SignalTopic, listener: (parties?: string[]) => void): () => void {
    this.#emitter.on(topic, listener);
    return () => this.#emitter.off(topic, listener);
  }

  hasListeners(topic: SignalTopic): boolean {
    return this.#emitter.listenerCount(topic) > 0;
  }

  /** Wakes the waiters in this process. Only `block` has `parties`, as in the event of that name. */
  emit(topic: SignalTopic, parties?: string[]): void {
    this.#emitter.emit(topic, parties);
  }

  /** Wakes the waiters on every instance. */
  broadcast(topics: SignalTopic[]): void {
    for (const topic of topics) this.emit(topic);
    this.onBroadcast?.(topics);
  }

  wakeAll(): void {
    for (const topic of this.#emitter.eventNames()) this.#emitter.emit(topic);
  }

  /** Ends all current and future waits, as if they had timed out. */
  close(): void {
    this.#closed = true;
    this.wakeAll();
  }

  /** Calls `check` now and on each signal, until it returns a value, time runs out or the wait is aborted. */
  async waitFor<T>(
    topic: SignalTopic,
    check: () => Promise<T | undefined>,
    { ms, signal, everyMs = ms }: WaitOptions,
  ): Promise<T | undefined> {
    const end = performance.now() + ms;
    let signalled = false;
    let resume = () => {};
    const wake = () => {
      signalled = true;
      resume();
    };
    this.#emitter.on(topic, wake);
    signal?.addEventListener("abort", wake);
    try {
      while (!signal?.aborted) {
        signalled = false;
        const found = await check();
        const remainingMs = end - performance.now();
        if (found !== undefined || remainingMs <= 0 || this.#closed) return found;
        if (signalled) continue;
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, Math.min(remainingMs, everyMs));
          resume = () => {
            clearTimeout(timer);
            resolve();
          };
        });
      }
      return undefined;
    } finally {
      this.#emitter.off(topic, wake);
      signal?.removeEventListener("abort", wake);
    }
  }
}
