import { EventEmitter } from "node:events";

export type Topic =
  `changed:${string}` | `settled:${string}` | `queued:${string}` | "webhooks" | "calls" | "notices";

type Patience = {
  ms: number;
  signal?: AbortSignal /** Look this often even with no signal. */;
  everyMs?: number;
};

/** Wake-ups. They carry nothing: whoever is woken reads the log, so a missed one only delays. */
export class Signals {
  readonly #emitter = new EventEmitter().setMaxListeners(0);

  #closed = false;
  /** Takes what is announced to the other instances. */
  onAnnounce: ((topics: Topic[]) => void) | undefined;

  get closed(): boolean {
    return this.#closed;
  }

  /** Wakes those that wait in this process. */
  emit(topic: Topic): void {
    this.#emitter.emit(topic);
  }

  /** Wakes those that wait on any instance. */
  announce(topics: Topic[]): void {
    for (const topic of topics) this.emit(topic);
    this.onAnnounce?.(topics);
  }

  wakeAll(): void {
    for (const topic of this.#emitter.eventNames()) this.#emitter.emit(topic);
  }

  /** Ends every wait, now and from now on, as if its time were up. */
  close(): void {
    this.#closed = true;
    this.wakeAll();
  }

  /** Calls `look` now and at each signal, until it finds something, the time is up, or the wait is aborted. */
  async until<T>(
    topic: Topic,
    look: () => Promise<T | undefined>,
    { ms, signal, everyMs = ms }: Patience,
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
        const found = await look();
        const left = end - performance.now();
        if (found !== undefined || left <= 0 || this.#closed) return found;
        if (signalled) continue;
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, Math.min(left, everyMs));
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
