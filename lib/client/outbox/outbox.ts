import { v4 as uuid } from "uuid";
import type { InboxPointer } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH, isCanonicalBlock } from "@/lib/network/network";
import { downloadBlob } from "@/lib/network/storage/blobs";
import type { Root } from "@/lib/protocol/root";
import type { Agent, Identity } from "../agent";
import { isStopped, QUEUED_PROGRESS, type StepProgress, toStoppedProgress } from "../steps";
import { getOrCreate } from "../store/get-or-create";
import { KeyedQueue } from "../store/keyed-queue";
import type { SealedStore } from "../store/sealed-store";
import { deliverWithRetry, type RetryPolicy, type SendStatus } from "./deliver";
import { type OutboxEntry, OutboxStore } from "./outbox-store";
import {
  type DeliveryJob,
  type DeliveryState,
  getPossibleRoots,
  type HistoryWriter,
  type OutgoingMessage,
} from "./outgoing-message";

/** An outbox entry with its live status. It stays in the outbox until its block is final. */
export type OutboxItem<Meta = unknown> = OutboxEntry<Meta> &
  SendStatus & {
    /** The message was mined before this page opened, so the inbox shows it and the outbox should not. */
    arrived?: boolean;
  };

/** An entry during its delivery. Changes that a hook makes to it are saved with the next step. */
export type ActiveOutboxEntry<Meta> = OutboxEntry<Meta> & DeliveryJob;

export type OutboxOptions<Meta> = {
  storeOf(identity: Identity): SealedStore;
  /** Called before each attempt. Rejects if the message may not be sent. */
  checkPolicy(agent: Agent, entry: OutboxEntry<Meta>): Promise<void>;
  historyWriter?(agent: Agent, entry: OutboxEntry<Meta>): HistoryWriter;
  /** Called once the nonce is saved. If it rejects, no transaction is sent. */
  beforeTransaction?(agent: Agent, entry: ActiveOutboxEntry<Meta>): Promise<void>;
  /** Entries with the same key are sent one at a time, in order. The default key is the recipient. */
  orderKey?(entry: OutboxEntry<Meta>): string;
  retry?: RetryPolicy;
  onChange?(outgoing: OutboxItem<Meta>[], changed?: OutboxItem<Meta>): void;
  onDelivered?(): void;
};

type AttemptOptions = {
  /** The entry has to be saved before it is sent. */
  isNew?: boolean;
  /** The user or the caller asked for this attempt, so a stopped entry is retried. */
  explicit?: boolean;
  /** Whether a history link may be written. */
  writeHistory?: boolean;
  /** The hash of the block that held the message before a reorg removed that block. */
  reorgedBlock?: string;
};

const DONE: StepProgress = { ...QUEUED_PROGRESS, status: "done" };
const NOT_SENT = "Not sent yet. Its tab was closed, or is still sending it.";

/**
 * Every client sends messages through this class. Each step is saved before the next, so any tab or process
 * can resume a send. Sending methods resolve with the final item, or `undefined` if it was discarded.
 */
export class Outbox<Meta = unknown> {
  readonly #options: OutboxOptions<Meta>;
  readonly #stores = new Map<string, OutboxStore<Meta>>();
  readonly #items = new Map<string, OutboxItem<Meta>>();
  readonly #inFlight = new Map<string, AbortController>();
  readonly #queue = new KeyedQueue();
  #stopCount = 0;
  #lastCreated = 0;

  constructor(options: OutboxOptions<Meta>) {
    this.#options = options;
  }

  storeOf({ identity }: Agent): OutboxStore<Meta> {
    const store = this.#options.storeOf(identity);
    const outboxStore = getOrCreate(this.#stores, identity.name, () => new OutboxStore<Meta>(store));
    return Object.assign(outboxStore, { store });
  }

  /** Resumes entries left by an earlier visit or another tab. It never opens a wallet prompt by itself. */
  async restore(agent: Agent): Promise<void> {
    const [stops, store] = [this.#stopCount, this.storeOf(agent)];
    const isIdle = (id: string) => !this.#items.has(id) || this.#items.get(id)?.stopped !== undefined;
    for (const item of this.#itemsOf(agent))
      if (isIdle(item.id) && !(await store.latest(item))) this.forget(item.id);
    const found = await Promise.all((await store.ids()).filter(isIdle).map((id) => store.get(id)));
    if (stops !== this.#stopCount) return;
    const entries = found.filter((entry) => entry !== undefined).sort((a, b) => a.createdAt - b.createdAt);
    await Promise.all(
      entries.filter(({ id }) => isIdle(id)).map((entry) => this.#restoreEntry(agent, entry)),
    );
  }

  send(
    agent: Agent,
    message: OutgoingMessage,
    overrides?: Partial<OutboxEntry<Meta>>,
  ): Promise<OutboxItem<Meta> | undefined> {
    this.#lastCreated = Math.max(Date.now(), this.#lastCreated + 1);
    const createdAt = this.#lastCreated / 1000;
    const entry = { id: uuid(), from: agent.identity.name, letter: message, delivery: {}, createdAt };
    return this.#enqueue(agent, { ...entry, ...overrides }, { isNew: true, explicit: true });
  }

  /** Resumes a stored entry. If a reorg has removed its block, the message is sent again. */
  async resume(agent: Agent, entry: OutboxEntry<Meta>): Promise<OutboxItem<Meta> | undefined> {
    const { landed } = entry.delivery;
    const reorgedBlock = landed && !(await isPointerOnChain(agent, landed)) ? landed.blockHash : undefined;
    this.storeOf(agent).markStored(entry.id);
    return this.#enqueue(agent, entry, { explicit: true, reorgedBlock });
  }

  async retry(agent: Agent, id: string): Promise<void> {
    const item = this.#items.get(id);
    if (item && isStopped(item.progress)) await this.#enqueue(agent, item, { explicit: true });
  }

  async discard(agent: Agent, id: string): Promise<void> {
    const outboxStore = this.storeOf(agent);
    const known = this.#items.get(id);
    this.forget(id);
    const { chunks } = (known ?? (await outboxStore.get(id)))?.letter ?? {};
    await outboxStore.remove(id);
    if (chunks) await outboxStore.store.chunks.delete(chunks);
  }

  /** Aborts the work on an entry and drops it from memory. It stays in the store. */
  forget(id: string): void {
    this.#inFlight.get(id)?.abort();
    const item = this.#items.get(id);
    if (!item) return;
    this.#items.delete(id);
    if (!this.#inFlight.has(id)) this.#stores.get(item.from)?.unmarkStored(id);
    this.#options.onChange?.([...this.#items.values()]);
  }

  /**
   * Compares an agent's entries with what its inbox has synced up to `head`. Entries in a final block are
   * discarded, and those that a reorg has removed are sent again.
   */
  async reconcile(
    agent: Agent,
    findPointer: (root: Root) => InboxPointer | undefined,
    head: number,
  ): Promise<void> {
    const idle = this.#itemsOf(agent).filter(({ id }) => !this.#inFlight.has(id));
    await Promise.allSettled(
      idle.map((item) =>
        this.#reconcile(agent, item, getPossibleRoots(item.delivery).map(findPointer).find(Boolean), head),
      ),
    );
  }

  /** Aborts all work at its next step and drops all plaintext from memory. Unsent entries stay stored. */
  stop(): void {
    this.#stopCount++;
    for (const id of this.#items.keys()) this.forget(id);
  }

  #itemsOf({ identity }: Agent): OutboxItem<Meta>[] {
    return [...this.#items.values()].filter(({ from }) => from === identity.name);
  }

  async #restoreEntry(agent: Agent, entry: OutboxEntry<Meta>): Promise<void> {
    const { id, delivery, stopped } = entry;
    const [{ prompts }, outboxStore] = [agent.signer, this.storeOf(agent)];
    outboxStore.markStored(id);
    if (delivery.landed) this.#set({ ...entry, arrived: true, progress: DONE });
    else if (stopped) this.#set({ ...this.#items.get(id), ...entry, progress: stopped });
    else if (outboxStore.store.locksAreShared && (!prompts || delivery.sentAt))
      await this.#enqueue(agent, entry, { writeHistory: !prompts });
    else this.#set({ ...entry, progress: { ...QUEUED_PROGRESS, status: "failed", error: NOT_SENT } });
  }

  async #reconcile(
    agent: Agent,
    item: OutboxItem<Meta>,
    seen: InboxPointer | undefined,
    head: number,
  ): Promise<void> {
    const { id, delivery } = item;
    const landed = seen ?? delivery.landed;
    if (!landed) return;
    const isOnCurrentChain = seen ?? (await isPointerOnChain(agent, landed));
    if (this.#items.get(id) !== item) return;
    if (!isOnCurrentChain) {
      await this.#enqueue(agent, item, { reorgedBlock: landed.blockHash });
    } else if (head - landed.block >= FINALITY_DEPTH) {
      await this.discard(agent, id);
    } else if (landed.blockHash !== delivery.landed?.blockHash) {
      const moved = { ...item, stopped: undefined, delivery: { ...delivery, landed }, progress: DONE };
      this.#set(moved);
      await this.storeOf(agent).save(moved);
    }
  }

  async #enqueue(
    agent: Agent,
    source: OutboxEntry<Meta>,
    attempt: AttemptOptions,
  ): Promise<OutboxItem<Meta> | undefined> {
    const { id, from, letter: message, delivery, createdAt, mustPersist, meta } = source;
    const entry = { id, from, letter: message, delivery, createdAt, mustPersist, meta };
    const [outboxStore, controller] = [this.storeOf(agent), new AbortController()];
    this.#inFlight.set(id, controller);
    this.#set({ ...entry, progress: QUEUED_PROGRESS });
    const saving = attempt.isNew && outboxStore.save(entry);
    const work = async () => {
      // Another tab may have advanced, stopped or discarded the entry in the meantime.
      const latest = await outboxStore.latest(entry);
      if (controller.signal.aborted) return;
      if (!latest) return this.forget(id);
      if (latest.stopped && !attempt.explicit) return this.#set({ ...latest, progress: latest.stopped });
      const isLost = attempt.reorgedBlock && attempt.reorgedBlock === latest.delivery.landed?.blockHash;
      const next = isLost ? await resetAfterReorg(agent, latest.delivery) : latest.delivery;
      const resumed = { ...latest, delivery: next, stopped: undefined };
      await this.#deliver(agent, resumed, controller.signal, attempt);
    };
    const key = this.#options.orderKey?.(entry) ?? message.to;
    try {
      await this.#queue.run(`${from} ${key}`, async () => {
        await saving;
        await outboxStore.store.withLock(key, work);
      });
    } catch (error) {
      const item = this.#items.get(id);
      if (item) this.#set({ ...item, progress: toStoppedProgress(QUEUED_PROGRESS, error), error });
    }
    if (this.#inFlight.get(id) === controller) this.#inFlight.delete(id);
    return this.#items.get(id);
  }

  async #deliver(
    agent: Agent,
    entry: OutboxEntry<Meta>,
    signal: AbortSignal,
    { writeHistory = true }: AttemptOptions,
  ): Promise<void> {
    const { checkPolicy, historyWriter, beforeTransaction, onDelivered, retry } = this.#options;
    const current = (): OutboxEntry<Meta> => ({ ...entry, delivery: job.delivery, meta: job.meta });
    const save = async (stopped?: StepProgress) => {
      if (signal.aborted) return;
      if (!(await this.storeOf(agent).save({ ...current(), stopped }))) this.forget(entry.id);
      if (job.delivery.landed) onDelivered?.();
    };
    const setStatus = (status: SendStatus, stopped?: StepProgress) =>
      signal.aborted || this.#set({ ...current(), ...status, stopped });
    const job: ActiveOutboxEntry<Meta> = {
      ...entry,
      save,
      signal,
      chunkStore: this.storeOf(agent).store.chunks,
    };
    job.beforeTransaction = async () => beforeTransaction?.(agent, job);
    if (writeHistory && entry.letter.chained) job.historyWriter = historyWriter?.(agent, job);
    await save();
    const finalStatus = await deliverWithRetry(agent, entry.letter, job, {
      checkPolicy: () => checkPolicy(agent, job),
      onChange: setStatus,
      retry,
    });
    if (job.delivery.landed && entry.letter.chunks)
      await job.chunkStore?.delete(entry.letter.chunks).catch(() => {});
    if (!isStopped(finalStatus.progress)) return;
    await save(finalStatus.progress);
    setStatus(finalStatus, finalStatus.progress);
  }

  #set(item: OutboxItem<Meta>): void {
    this.#items.set(item.id, item);
    this.#options.onChange?.([...this.#items.values()], item);
  }
}

export const isPointerOnChain = ({ network }: Agent, { block, blockHash }: InboxPointer): Promise<boolean> =>
  isCanonicalBlock(network, { number: block, hash: blockHash });

/** Resets a delivery after a reorg. Restoring a console from a backup loses the blob too, so check for it. */
async function resetAfterReorg({ network, signer }: Agent, delivery: DeliveryState): Promise<DeliveryState> {
  const stored =
    delivery.sealed && (await downloadBlob(network.blobs, delivery.sealed.root).catch(() => undefined));
  // Nodes return a reorged transaction to the mempool, so wait for it before prompting the wallet again.
  const sentAt = signer.prompts ? Date.now() : undefined;
  return { ...delivery, landed: undefined, uploaded: stored ? true : undefined, sentAt };
}
