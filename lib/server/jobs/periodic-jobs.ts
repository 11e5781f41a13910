import { sleep } from "@/lib/network/retry";

/** Repeats jobs in the background until stopped. A failed run is reported, and the job continues. */
export class PeriodicJobs {
  readonly #stopping = new AbortController();
  readonly #loops: Promise<void>[] = [];
  readonly signal = this.#stopping.signal;

  constructor(readonly onError: (error: unknown) => void) {}

  every(ms: number, job: () => Promise<unknown>): void {
    this.#loops.push(this.#repeat(ms, job));
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#loops);
  }

  async #repeat(ms: number, job: () => Promise<unknown>): Promise<void> {
    const { signal } = this;
    while (!signal.aborted) {
      await job().catch(this.onError);
      await sleep(ms, signal);
    }
  }
}
