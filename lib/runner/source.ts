import type { ApiClient } from "@/lib/api/client";
import type { EventHub } from "@/lib/client/events/event-hub";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import type { TurnScheduler } from "./scheduler";
import type { RunnerPresence } from "./state/presence";

/**
 * Finds work, runs it through the scheduler, and delivers each result exactly once. A source has a folder in
 * `sources/`, and `startRunner` lists it.
 */
export type TurnSource = {
  /** Recovers what an earlier run left in the journal, and starts taking turns. */
  start(): Promise<void>;
  /** Keeps delivering results for `graceMs`. Any that remain are sent at the next start. */
  stop(graceMs: number): Promise<void>;
  readonly hasUnsent: boolean;
};

/** What every source is given. */
export type SourceContext = {
  api: ApiClient;
  agentName: string;
  journal: SqliteStore;
  events: EventHub;
  presence: RunnerPresence;
  scheduler: TurnScheduler;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** A source's turns and deliveries that are under way, at most one for each id. */
export class InFlightWork {
  readonly #running = new Map<string, Promise<void>>();
  /** Aborted when a stopping source must give up its deliveries. */
  readonly giveUp = new AbortController();

  constructor(readonly onError: SourceContext["onError"]) {}

  get isEmpty(): boolean {
    return this.#running.size === 0;
  }

  has(id: string): boolean {
    return this.#running.has(id);
  }

  start(id: string, work: () => Promise<void>): void {
    if (this.has(id)) return;
    const forget = () => this.#running.delete(id);
    this.#running.set(id, work().catch(this.onError).finally(forget));
  }

  async drain(graceMs: number): Promise<void> {
    const timer = setTimeout(() => this.giveUp.abort(), graceMs);
    await Promise.all(this.#running.values());
    clearTimeout(timer);
    this.giveUp.abort();
  }
}
