import { v4 as uuid } from "uuid";
import { downloadBlob } from "@/lib/network/blobs";
import { explain } from "@/lib/network/errors";
import type { Pointer } from "@/lib/network/inbox";
import { FINAL_DEPTH, isOnChain } from "@/lib/network/network";
import type { Root } from "@/lib/protocol/root";
import type { Agent, Identity } from "../agent";
import { remember } from "../remember";
import { isStopped, type Progress } from "../steps";
import { KeyedQueue } from "../store/keyed-queue";
import type { SealedStore } from "../store/sealed-store";
import { carry, type RetryPolicy, type Standing, WAITING } from "./carry";
import { type Chronicle, type Delivery, type Job, type Letter, rootsOf } from "./letter";
import { type OutboxEntry, OutboxStore } from "./outbox-store";

/** An outbox entry with its live status. It stays in the outbox until its block is final. */
export type Outgoing<Meta = unknown> = OutboxEntry<Meta> &
  Standing & {
    /** The message was mined before this page opened, so the inbox shows it and the outbox should not. */
    arrived?: boolean;
  };

/** An entry during its delivery. Changes that a hook makes to it are saved with the next step. */
export type Sending<Meta> = OutboxEntry<Meta> & Job;

export type OutboxOptions<Meta> = {
  storeOf(identity: Identity): SealedStore;
  /** Called before each attempt. Rejects if the message may not be sent. */
  permit(agent: Agent, entry: OutboxEntry<Meta>): Promise<void>;
  chronicle?(agent: Agent, entry: OutboxEntry<Meta>): Chronicle;
  /** Called once the nonce is saved. If it rejects, no transaction is sent. */
  beforeTransaction?(agent: Agent, sending: Sending<Meta>): Promise<void>;
  /** Entries with the same key are sent one at a time, in order. The default key is the recipient. */
  orderKey?(entry: OutboxEntry<Meta>): string;
  retry?: RetryPolicy;
  onChange?(outgoing: Outgoing<Meta>[], changed?: Outgoing<Meta>): void;
  onDelivered?(): void;
};

type Attempt = {
  /** The entry has to be saved before it is sent. */
  isNew?: boolean;
  /** The user or the caller asked for this attempt, so a stopped entry is retried. */
  asked?: boolean;
  /** Whether a history link may be written. */
  chain?: boolean;
  /** The hash of the block that held the message before a reorg removed that block. */
  lostBlock?: string;
};

const DONE: Progress = { ...WAITING, status: "done" };
const failed = (error: string): Progress => ({ ...WAITING, status: "failed", error });

/**
 * Every client sends messages through this class. Each step is saved before the next, so any tab or process
 * can resume a send. Sending methods resolve with the final item, or `undefined` if it was discarded.
 */
export class Outbox<Meta = unknown> {
  readonly #options: OutboxOptions<Meta>;
  readonly #stores = new Map<string, OutboxStore<Meta>>();
  readonly #items = new Map<string, Outgoing<Meta>>();
  readonly #underWay = new Map<string, AbortController>();
  readonly #queue = new KeyedQueue();
  #stops = 0;
  #lastCreated = 0;

  constructor(options: OutboxOptions<Meta>) {
    this.#options = options;
  }

  storeOf({ identity }: Agent): OutboxStore<Meta> {
    const store = this.#options.storeOf(identity);
    return Object.assign(
      remember(this.#stores, identity.name, () => new OutboxStore<Meta>(store)),
      { store },
    );
  }

  /** Resumes entries left by an earlier visit or another tab. It never opens a wallet prompt by itself. */
  async restore(agent: Agent): Promise<void> {
    const [stops, store] = [this.#stops, this.storeOf(agent)];
    const isIdle = (id: string) => !this.#items.has(id) || this.#items.get(id)?.stopped !== undefined;
    for (const item of this.#itemsOf(agent))
      if (isIdle(item.id) && !(await store.latest(item))) this.forget(item.id);
    const found = await Promise.all((await store.ids()).filter(isIdle).map((id) => store.get(id)));
    if (stops !== this.#stops) return;
    const entries = found.filter((entry) => entry !== undefined).sort((a, b) => a.createdAt - b.createdAt);
    await Promise.all(entries.filter(({ id }) => isIdle(id)).map((entry) => this.#takeUp(agent, entry)));
  }

  send(agent: Agent, letter: Letter, more?: Partial<OutboxEntry<Meta>>): Promise<Outgoing<Meta> | undefined> {
    this.#lastCreated = Math.max(Date.now(), this.#lastCreated + 1);
    const createdAt = this.#lastCreated / 1000;
    const entry = { id: uuid(), from: agent.identity.name, letter, delivery: {}, createdAt, ...more };
    return this.#enqueue(agent, entry, { isNew: true, asked: true });
  }

  /** Resumes a stored entry. If a reorg has removed its block, the message is sent again. */
  async resume(agent: Agent, entry: OutboxEntry<Meta>): Promise<Outgoing<Meta> | undefined> {
    const { landed } = entry.delivery;
    const lostBlock = landed && !(await holds(agent, landed)) ? landed.blockHash : undefined;
    this.storeOf(agent).watch(entry.id);
    return this.#enqueue(agent, entry, { asked: true, lostBlock });
  }

  async retry(agent: Agent, id: string): Promise<void> {
    const item = this.#items.get(id);
    if (item && isStopped(item.progress)) await this.#enqueue(agent, item, { asked: true });
  }

  async discard(agent: Agent, id: string): Promise<void> {
    this.forget(id);
    await this.storeOf(agent).remove(id);
  }

  /** Aborts the work on an entry and drops it from memory. It stays in the store. */
  forget(id: string): void {
    this.#underWay.get(id)?.abort();
    const item = this.#items.get(id);
    if (!item) return;
    this.#items.delete(id);
    if (!this.#underWay.has(id)) this.#stores.get(item.from)?.unwatch(id);
    this.#options.onChange?.([...this.#items.values()]);
  }

  /**
   * Compares an agent's entries with what its inbox has synced up to `head`. Entries in a final block are
   * discarded, and those that a reorg has removed are sent again.
   */
  async review(agent: Agent, read: (root: Root) => Pointer | undefined, head: number): Promise<void> {
    const idle = this.#itemsOf(agent).filter(({ id }) => !this.#underWay.has(id));
    await Promise.allSettled(
      idle.map((item) => this.#review(agent, item, rootsOf(item.delivery).map(read).find(Boolean), head)),
    );
  }

  /** Aborts all work at its next step and drops all plaintext from memory. Unsent entries stay stored. */
  stop(): void {
    this.#stops++;
    for (const id of this.#items.keys()) this.forget(id);
  }

  #itemsOf({ identity }: Agent): Outgoing<Meta>[] {
    return [...this.#items.values()].filter(({ from }) => from === identity.name);
  }

  async #takeUp(agent: Agent, entry: OutboxEntry<Meta>): Promise<void> {
    const { id, delivery, stopped } = entry;
    const [{ prompts }, saved] = [agent.signer, this.storeOf(agent)];
    saved.watch(id);
    if (delivery.landed) this.#set({ ...entry, arrived: true, progress: DONE });
    else if (stopped) this.#set({ ...this.#items.get(id), ...entry, progress: stopped });
    else if (saved.store.locksAreShared && (!prompts || delivery.sentAt))
      await this.#enqueue(agent, entry, { chain: !prompts });
    else
      this.#set({ ...entry, progress: failed("Not sent yet. Its tab was closed, or is still sending it.") });
  }

  async #review(agent: Agent, item: Outgoing<Meta>, seen: Pointer | undefined, head: number): Promise<void> {
    const { id, delivery } = item;
    const landed = seen ?? delivery.landed;
    if (!landed) return;
    const isThere = seen ?? (await holds(agent, landed));
    if (this.#items.get(id) !== item) return;
    if (!isThere) {
      await this.#enqueue(agent, item, { lostBlock: landed.blockHash });
    } else if (head - landed.block >= FINAL_DEPTH) {
      await this.discard(agent, id);
    } else if (landed.blockHash !== delivery.landed?.blockHash) {
      const moved = { ...item, stopped: undefined, delivery: { ...delivery, landed }, progress: DONE };
      this.#set(moved);
      await this.storeOf(agent).save(moved);
    }
  }

  async #enqueue(
    agent: Agent,
    given: OutboxEntry<Meta>,
    attempt: Attempt,
  ): Promise<Outgoing<Meta> | undefined> {
    const { id, from, letter, delivery, createdAt, mustPersist, meta } = given;
    const known = { id, from, letter, delivery, createdAt, mustPersist, meta };
    const [saved, control] = [this.storeOf(agent), new AbortController()];
    this.#underWay.set(id, control);
    this.#set({ ...known, progress: WAITING });
    const saving = attempt.isNew && saved.save(known);
    const work = async () => {
      // Another tab may have advanced, stopped or discarded the entry in the meantime.
      const latest = await saved.latest(known);
      if (control.signal.aborted) return;
      if (!latest) return this.forget(id);
      if (latest.stopped && !attempt.asked) return this.#set({ ...latest, progress: latest.stopped });
      const isLost = attempt.lostBlock && attempt.lostBlock === latest.delivery.landed?.blockHash;
      const next = isLost ? await withoutLanding(agent, latest.delivery) : latest.delivery;
      await this.#carry(agent, { ...latest, delivery: next, stopped: undefined }, control.signal, attempt);
    };
    const key = this.#options.orderKey?.(known) ?? letter.to;
    try {
      await this.#queue.run(`${from} ${key}`, async () => {
        await saving;
        await saved.store.withLock(key, work);
      });
    } catch (error) {
      const item = this.#items.get(id);
      if (item) this.#set({ ...item, progress: failed(explain(error)), error });
    }
    if (this.#underWay.get(id) === control) this.#underWay.delete(id);
    return this.#items.get(id);
  }

  async #carry(
    agent: Agent,
    entry: OutboxEntry<Meta>,
    signal: AbortSignal,
    { chain = true }: Attempt,
  ): Promise<void> {
    const { permit, chronicle, beforeTransaction, onDelivered, retry } = this.#options;
    const current = (): OutboxEntry<Meta> => ({ ...entry, delivery: job.delivery, meta: job.meta });
    const save = async (stopped?: Progress) => {
      if (signal.aborted) return;
      if (!(await this.storeOf(agent).save({ ...current(), stopped }))) this.forget(entry.id);
      if (job.delivery.landed) onDelivered?.();
    };
    const show = (standing: Standing, stopped?: Progress) =>
      signal.aborted || this.#set({ ...current(), ...standing, stopped });
    const job: Sending<Meta> = { ...entry, save, signal };
    job.beforeTransaction = async () => beforeTransaction?.(agent, job);
    if (chain && entry.letter.chained) job.chronicle = chronicle?.(agent, job);
    await save();
    const end = await carry(agent, entry.letter, job, {
      permit: () => permit(agent, job),
      onChange: show,
      retry,
    });
    if (!isStopped(end.progress)) return;
    await save(end.progress);
    show(end, end.progress);
  }

  #set(item: Outgoing<Meta>): void {
    this.#items.set(item.id, item);
    this.#options.onChange?.([...this.#items.values()], item);
  }
}

export const holds = ({ network }: Agent, { block, blockHash }: Pointer): Promise<boolean> =>
  isOnChain(network, { number: block, hash: blockHash });

/** Resets a delivery after a reorg. Restoring a console from a backup loses the blob too, so check for it. */
async function withoutLanding({ network, signer }: Agent, delivery: Delivery): Promise<Delivery> {
  const stored =
    delivery.sealed && (await downloadBlob(network.blobs, delivery.sealed.root).catch(() => undefined));
  // Nodes return a reorged transaction to the mempool, so wait for it before prompting the wallet again.
  const sentAt = signer.prompts ? Date.now() : undefined;
  return { ...delivery, landed: undefined, uploaded: stored ? true : undefined, sentAt };
}
