import type { Address } from "viem";
import type { InboxPointer } from "@/lib/network/inbox/pointers";
import type { BlobStore } from "@/lib/network/network";
import type { SyncVerdict } from "../cache/entry";
import type { PinnedReader } from "../chain/pinned-reader";
import { type DueCheck, orderDueChecks } from "./check-order";
import type { SourceTracker } from "./tracker";
import { verifyCacheEntry } from "./verify-entry";

const CONCURRENCY = 512;
/** Checks start in batches, so that their downloads share a request. */
const BATCH_SIZE = 64;
/** An account with this many stalled checks gets no more until some of them finish. */
const MAX_STALLED_PER_ACCOUNT = 256;
const HEAD_START_MS = 400;

const STALLED: SyncVerdict = {
  state: "pending",
  detail: "The network is slow to respond.",
  attempts: 1,
  retryAt: 0,
};

export type EntryCheckerOptions = {
  /** If no check in a batch finishes for this long, the rest stop counting against the concurrency limit. */
  stallTimeoutMs: number;
  now(): number;
  onChange(): void;
};

/** Verifies pending entries with bounded concurrency, from a queue that each chain snapshot replaces. */
export class EntryChecker {
  readonly #blobs: BlobStore;
  readonly #options: EntryCheckerOptions;
  readonly #unfinished = new Set<InboxPointer>();
  readonly #active = new Set<DueCheck<SourceTracker>>();
  readonly #stalled = new Map<Address, number>();
  #queue: { due: DueCheck<SourceTracker>[]; reader: PinnedReader } | undefined;
  #onIdle = () => {};
  /** The concurrency limit. The first batch is downloaded alone, since the user is waiting for it. */
  #concurrency = BATCH_SIZE;

  constructor(blobs: BlobStore, options: EntryCheckerOptions) {
    this.#blobs = blobs;
    this.#options = options;
  }

  get busy(): boolean {
    return this.#active.size > 0;
  }

  /** Resolves when every check has finished or stalled. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (!this.busy) resolve();
    });
  }

  /** Queues the pending entries whose `retryAt` is no later than `dueBy`. */
  queue(trackers: SourceTracker[], reader: PinnedReader, dueBy: number): void {
    const due = orderDueChecks(
      trackers,
      ({ pointer, verdict }) =>
        verdict.state === "pending" && verdict.retryAt <= dueBy && !this.#unfinished.has(pointer),
    );
    this.#queue = { due, reader };
    this.#fill();
  }

  #fill(): void {
    while (this.#queue?.due.length && this.#active.size + BATCH_SIZE <= this.#concurrency) {
      const canStart = ({ entry }: DueCheck<SourceTracker>) =>
        (this.#stalled.get(entry.pointer.appender) ?? 0) < MAX_STALLED_PER_ACCOUNT;
      const batch = this.#queue.due.splice(0, BATCH_SIZE).filter(canStart);
      if (batch.length > 0) this.#startBatch(batch, this.#queue.reader);
    }
    if (!this.busy) this.#onIdle();
  }

  #countStalled({ entry: { pointer } }: DueCheck<SourceTracker>, delta: number): void {
    this.#stalled.set(pointer.appender, (this.#stalled.get(pointer.appender) ?? 0) + delta);
  }

  #raiseConcurrency(): void {
    this.#concurrency = CONCURRENCY;
    this.#fill();
  }

  #startBatch(batch: DueCheck<SourceTracker>[], reader: PinnedReader): void {
    const { stallTimeoutMs, now, onChange } = this.#options;
    const running = new Set(batch);
    const release = (due: DueCheck<SourceTracker>, verdict: SyncVerdict) => {
      due.owner.setVerdict(due.entry.pointer, verdict);
      running.delete(due);
      this.#active.delete(due);
      this.#raiseConcurrency();
      onChange();
    };
    const markStalled = () => {
      for (const due of running) this.#countStalled(due, 1);
      for (const due of running) release(due, STALLED);
    };
    if (this.#concurrency === BATCH_SIZE) setTimeout(() => this.#raiseConcurrency(), HEAD_START_MS);
    let timer = setTimeout(markStalled, stallTimeoutMs);
    const onDownloaded = () => this.#concurrency === BATCH_SIZE && this.#raiseConcurrency();
    for (const due of batch) {
      this.#active.add(due);
      this.#unfinished.add(due.entry.pointer);
      void verifyCacheEntry({ blobs: this.#blobs, reader, now, onDownloaded }, due).then((verdict) => {
        this.#unfinished.delete(due.entry.pointer);
        if (!running.has(due)) this.#countStalled(due, -1);
        clearTimeout(timer);
        release(due, verdict);
        if (running.size > 0) timer = setTimeout(markStalled, stallTimeoutMs);
      });
    }
  }
}
