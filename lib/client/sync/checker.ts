import type { Address } from "viem";
import type { Pointer } from "@/lib/network/inbox";
import type { BlobStore } from "@/lib/network/network";
import type { Lookups } from "../lookups";
import { check } from "./check";
import { checkOrder, type Due } from "./check-order";
import type { Verdict } from "./entry";
import type { Tracker } from "./tracker";

const CHECKS_AT_ONCE = 512;
/** Checks begin in groups, whose downloads share a request. */
const GROUP = 64;
/** An account with this many checks that hang gets no more until some of them end. */
const MOST_STALLED = 256;
const HEAD_START_MS = 400;

const SLOW: Verdict = {
  state: "pending",
  detail: "The network is slow to give it.",
  attempts: 1,
  retryAt: 0,
};

export type CheckerOptions = {
  /** How long checks may go without any of them ending, before they give up their places and go on alone. */
  patienceMs: number;
  now(): number;
  onChange(): void;
};

/** Keeps a steady number of checks under way, from a queue that each new look at the chain replaces. */
export class Checker {
  readonly #blobs: BlobStore;
  readonly #options: CheckerOptions;
  readonly #unfinished = new Set<Pointer>();
  readonly #holdingPlaces = new Set<Due<Tracker>>();
  readonly #stalled = new Map<Address, number>();
  #queue: { due: Due<Tracker>[]; lookups: Lookups } | undefined;
  #onIdle = () => {};
  /** The first group has the machine to itself for a moment, since a person is waiting for those. */
  #places = GROUP;

  constructor(blobs: BlobStore, options: CheckerOptions) {
    this.#blobs = blobs;
    this.#options = options;
  }

  get busy(): boolean {
    return this.#holdingPlaces.size > 0;
  }

  /** Resolves when every check has ended or given up its place. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (!this.busy) resolve();
    });
  }

  /** Queues the pending entries whose time to be checked had come by `dueBy`. */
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
