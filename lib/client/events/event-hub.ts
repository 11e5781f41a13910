import type { WakeSource } from "../sync/poll";
import type { StreamEvent } from "./event-stream";

/** `tick` is the slow poll that covers for a lost event. All listeners share it, so their requests can merge. */
export type HubEvent = StreamEvent | { type: "tick" };

const TICK_MS = 30_000;

/** Hands the console's events to listeners, and knows whether they can rely on them. */
export class EventHub {
  readonly #listeners = new Set<(event: HubEvent) => void>();
  #agents: Set<string> | undefined;
  #ticks: ReturnType<typeof setInterval> | undefined;

  constructor(readonly tickMs = TICK_MS) {}

  /** Whether a stream is open, and carries this agent's events too. If not, a reader must poll. */
  covers(agent?: string): boolean {
    return this.#agents !== undefined && (agent === undefined || this.#agents.has(agent));
  }

  readonly dispatch = (event: HubEvent): void => {
    if (event.type === "open") {
      this.#agents = new Set(event.agents);
      this.#ticks ??= setInterval(() => this.dispatch({ type: "tick" }), this.tickMs);
    } else if (event.type === "closed") {
      if (!this.#agents) return;
      clearInterval(this.#ticks);
      this.#agents = this.#ticks = undefined;
    }
    for (const listener of this.#listeners) listener(event);
  };

  /** Returns a function that unsubscribes. */
  readonly subscribe = (listener: (event: HubEvent) => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Wakes a reader at each block that `concerns` it, and whenever it may have missed one. */
  wakeOnBlocks(concerns: (parties?: string[]) => boolean): WakeSource {
    return (wake) => {
      const unsubscribes = [
        this.wakeOn([])(wake),
        this.subscribe((event) => event.type === "block" && concerns(event.parties) && wake()),
      ];
      return () => {
        for (const unsubscribe of unsubscribes) unsubscribe();
      };
    };
  }

  /** Wakes a reader at events of these types, and whenever it may have missed one. */
  wakeOn(types: HubEvent["type"][], agent?: string): WakeSource {
    const wanted = new Set([...types, "open", "closed", "tick"]);
    return (wake) =>
      this.subscribe((event) => {
        if (wanted.has(event.type) && (!("agent" in event) || event.agent === agent)) wake();
      });
  }
}
