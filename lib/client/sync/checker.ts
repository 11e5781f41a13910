import type { Address } from "viem";
import type { Pointer } from "@/lib/network/inbox";
import type { BlobStore } from "@/lib/network/network";
import type { Lookups } from "../lookups";
import { check } from "./check";
import { checkOrder, type Due } from "./check-order";
import type { Verdict } from "./entry";
import type { Tracker } from "./tracker";

const CHECKS_AT_ONCE = 512;
/** Checks start in batches, so that their downloads share a request. */
const GROUP = 64;
/** An account with this many stalled checks gets no more until some of them finish. */
const MOST_STALLED = 256;
const HEAD_START_MS = 400;

const SLOW: Verdict = {
  state: "pending",
  detail: "The network is slow to respond.",
  attempts: 1,
  retryAt: 0,
};

export type CheckerOptions = {
  /** If no check in a batch finishes for this long, the rest stop counting against the concurrency limit. */
  patienceMs: number;
  now(): number;
  onChange(): void;
};

/** Verifies pending entries with bounded concurrency, from a queue that each chain snapshot replaces. */
export class Checker {
  readonly #blobs: BlobStore;
  readonly #options: CheckerOptions;
  readonly #unfinished = new Set<Pointer>();
  readonly #holdingPlaces = new Set<Due<Tracker>>();
  readonly #stalled = new Map<Address, number>();
  #queue: { due: Due<Tracker>[]; lookups: Lookups } | undefined;
  #onIdle = () => {};
  /** The concurrency limit. The first batch briefly runs alone, since the user is waiting for it. */
  #places = GROUP;

  constructor(blobs: BlobStore, options: CheckerOptions) {
    this.#blobs = blobs;
    this.#options = options;
  }

  get busy(): boolean {
    return this.#holdingPlaces.size > 0;
  }

  /** Resolves when every check has finished or stalled. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (!this.busy) resolve();
    });
  }

  /** Queues the pending entries whose `retryAt` is no later than `dueBy`. */
  queue(trackers: Tracker[], lookups: Lookups, dueBy: number): void {
    const due = checkOrder(
      trackers,
      ({ pointer, verdict }) =>
        verdict.state === "pending" && verdict.retryAt <= dueBy && !this.#unfinished.has(pointer),
    );
    this.#queue = { due, lookups };
    this.#fill();
  }

  #fill(): void {
    while (this.#queue?.due.length && this.#holdingPlaces.size + GROUP <= this.#places) {
      const mayBegin = ({ entry }: Due<Tracker>) =>
        (this.#stalled.get(entry.pointer.appender) ?? 0) < MOST_STALLED;
      const group = this.#queue.due.splice(0, GROUP).filter(mayBegin);
      if (group.length > 0) this.#begin(group, this.#queue.lookups);
    }
    if (!this.busy) this.#onIdle();
  }

  #countStalled({ entry: { pointer } }: Due<Tracker>, more: number): void {
    this.#stalled.set(pointer.appender, (this.#stalled.get(pointer.appender) ?? 0) + more);
  }

  #widen(): void {
    this.#places = CHECKS_AT_ONCE;
    this.#fill();
  }

  #begin(group: Due<Tracker>[], lookups: Lookups): void {
    const { patienceMs, now, onChange } = this.#options;
    const open = new Set(group);
    const release = (due: Due<Tracker>, verdict: Verdict) => {
      due.owner.settle(due.entry.pointer, verdict);
      open.delete(due);
      this.#holdingPlaces.delete(due);
      this.#widen();
      onChange();
    };
    const giveUp = () => {
      for (const due of open) this.#countStalled(due, 1);
      for (const due of open) release(due, SLOW);
    };
    if (this.#places === GROUP) setTimeout(() => this.#widen(), HEAD_START_MS);
    let timer = setTimeout(giveUp, patienceMs);
    for (const due of group) {
      this.#holdingPlaces.add(due);
      this.#unfinished.add(due.entry.pointer);
      void check({ blobs: this.#blobs, lookups, now }, due).then((verdict) => {
        this.#unfinished.delete(due.entry.pointer);
        if (!open.has(due)) this.#countStalled(due, -1);
        clearTimeout(timer);
        release(due, verdict);
        if (open.size > 0) timer = setTimeout(giveUp, patienceMs);
      });
    }
  }
}
