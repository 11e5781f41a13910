import { bytesToHex } from "viem";
import { explain } from "@/lib/network/errors";
import type { Pointer } from "@/lib/network/inbox";
import { FINAL_DEPTH, isOnChain } from "@/lib/network/network";
import { systemEntropy } from "@/lib/protocol/box";
import type { Root } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import type { PrivateStore } from "../private-store";
import { isStopped, type Progress } from "../steps";
import { carry, type Standing, WAITING } from "./carry";
import { type Chronicle, type Job, type Letter, rootsOf } from "./letter";
import { type Saved, Shelf } from "./shelf";

/** A message on its way. It stays in the outbox until its block is final. */
export type Outgoing = Saved &
  Standing & {
    /** It was on the chain before this page opened, so it is the inbox's to show. */
    arrived?: boolean;
  };

type Options = {
  store: PrivateStore;
  permit(agent: Agent, letter: Letter): Promise<void>;
  chronicle(agent: Agent, letter: Letter): Chronicle;
  /** Runs `work` while no other tab is working on that conversation. Without it, no tab's work is taken over. */
  exclusively?(conversation: string, work: () => Promise<void>): Promise<void>;
  onChange(outgoing: Outgoing[]): void;
  onDelivered(): void;
  retryMs?: number;
};

const DONE: Progress = { ...WAITING, status: "done" };
const failed = (error: string): Progress => ({ ...WAITING, status: "failed", error });

/** Sends each conversation's messages in order. All that it does is saved first, so any page can go on with it. */
export class Outbox {
  readonly #options: Options;
  readonly #shelf: Shelf;
  readonly #items = new Map<string, Outgoing>();
  readonly #underWay = new Map<string, AbortController>();
  readonly #queues = new Map<string, Promise<void>>();
  #stops = 0;
  #lastCreated = 0;

  constructor(options: Options) {
    this.#options = options;
    this.#shelf = new Shelf(options.store);
  }

  /** Takes up what an earlier visit or another tab has left. A wallet is never prompted unasked. */
  async restore(agent: Agent): Promise<void> {
    const stops = this.#stops;
    const isIdle = (id: string) => !this.#items.has(id) || this.#items.get(id)?.stopped !== undefined;
    const waiting = [...this.#items.values()].filter(
      ({ id, from }) => from === agent.identity.name && isIdle(id),
    );
    for (const item of waiting) if (!(await this.#shelf.latest(agent.identity, item))) this.#forget(item.id);
    const found = await this.#shelf.list(agent.identity, isIdle);
    if (stops !== this.#stops) return;
    await Promise.all(found.filter(({ id }) => isIdle(id)).map((saved) => this.#resume(agent, saved)));
  }

  send(agent: Agent, letter: Letter): Promise<void> {
    const id = bytesToHex(systemEntropy.randomBytes(16));
    this.#lastCreated = Math.max(Date.now(), this.#lastCreated + 1);
    const saved = {
      id,
      from: agent.identity.name,
      letter,
      delivery: {},
      createdAt: this.#lastCreated / 1000,
    };
    return this.#enqueue(agent, saved, { after: this.#shelf.save(agent.identity, saved) });
  }

  async retry(agent: Agent, id: string): Promise<void> {
    const item = this.#items.get(id);
    if (item && isStopped(item.progress)) await this.#enqueue(agent, item, { asked: true });
  }

  async discard(id: string): Promise<void> {
    const item = this.#items.get(id);
    this.#forget(id);
    if (item) await this.#shelf.remove(item);
  }

  /**
   * Compares an agent's messages with what its inbox has read up to `head`. One that is final is forgotten,
   * and one that a reorganisation has taken away is sent again.
   */
  async review(agent: Agent, read: (root: Root) => Pointer | undefined, head: number): Promise<void> {
    const idle = [...this.#items.values()].filter(
      ({ id, from }) => from === agent.identity.name && !this.#underWay.has(id),
    );
    await Promise.allSettled(
      idle.map((item) => this.#review(agent, item, rootsOf(item.delivery).map(read).find(Boolean), head)),
    );
  }

  /** Ends all work at its next step, and forgets every text. What is unsent stays in the store. */
  stop(): void {
    this.#stops++;
    for (const id of this.#items.keys()) this.#forget(id);
  }

  async #resume(agent: Agent, saved: Saved): Promise<void> {
    const { id, delivery, stopped } = saved;
    const { prompts } = agent.signer;
    if (delivery.landed) this.#set({ ...saved, arrived: true, progress: DONE });
    else if (stopped) this.#set({ ...this.#items.get(id), ...saved, progress: stopped });
    else if (this.#options.exclusively && (!prompts || delivery.sentAt))
      await this.#enqueue(agent, saved, { chain: !prompts });
    else
      this.#set({ ...saved, progress: failed("This was not sent. Its page was closed, or is another tab.") });
  }

  async #review(agent: Agent, item: Outgoing, seen: Pointer | undefined, head: number): Promise<void> {
    const { id, delivery } = item;
    const landed = seen ?? delivery.landed;
    if (!landed) return;
    const holds = seen ?? (await isOnChain(agent.network, { number: landed.block, hash: landed.blockHash }));
    if (this.#items.get(id) !== item) return;
    if (!holds) {
      // A node puts such a transaction back in its pool, so a wallet is asked again only if that comes to nothing.
      const sentAt = agent.signer.prompts ? Date.now() : undefined;
      const lost = { ...item, delivery: { ...delivery, landed: undefined, sentAt } };
      await this.#enqueue(agent, lost, { after: this.#shelf.save(agent.identity, lost) });
    } else if (head - landed.block >= FINAL_DEPTH) {
      await this.discard(id);
    } else if (landed.blockHash !== delivery.landed?.blockHash) {
      const moved = { ...item, stopped: undefined, delivery: { ...delivery, landed }, progress: DONE };
      this.#set(moved);
      await this.#shelf.save(agent.identity, moved);
    }
  }

  /** `asked` is whether a person said to go on, and `chain` whether a history link may be written. */
  #enqueue(
    agent: Agent,
    { id, from, letter, delivery, createdAt }: Saved,
    { after, asked = false, chain = true }: { after?: Promise<unknown>; asked?: boolean; chain?: boolean },
  ): Promise<void> {
    const { exclusively = (_, work) => work() } = this.#options;
    const known = { id, from, letter, delivery, createdAt };
    const control = new AbortController();
    this.#underWay.set(id, control);
    this.#set({ ...known, progress: WAITING });
    const work = async () => {
      // Another tab may have taken it further meanwhile, stopped it, or discarded it.
      const latest = await this.#shelf.latest(agent.identity, known);
      if (control.signal.aborted) return;
      if (!latest) this.#forget(id);
      else if (latest.stopped && !asked) this.#set({ ...latest, progress: latest.stopped });
      else await this.#carry(agent, { ...latest, stopped: undefined }, control.signal, chain);
    };
    const conversation = `${from} ${letter.to}`;
    const sent = Promise.all([this.#queues.get(conversation), after])
      .then(() => exclusively(conversation, work))
      .catch((error: unknown) => {
        const item = this.#items.get(id);
        if (item) this.#set({ ...item, progress: failed(explain(error)) });
      })
      .finally(() => this.#underWay.get(id) === control && this.#underWay.delete(id));
    this.#queues.set(conversation, sent);
    return sent;
  }

  async #carry(agent: Agent, saved: Saved, signal: AbortSignal, chain: boolean): Promise<void> {
    const { permit, chronicle, onDelivered, retryMs = 2000 } = this.#options;
    const { id, letter } = saved;
    const save = async (stopped?: Progress) => {
      if (signal.aborted) return;
      if (!(await this.#shelf.save(agent.identity, { ...saved, delivery: job.delivery, stopped })))
        this.#forget(id);
      if (job.delivery.landed) onDelivered();
    };
    const show = (standing: Standing, stopped?: Progress) =>
      signal.aborted || this.#set({ ...saved, ...standing, delivery: job.delivery, stopped });
    const chained = chain && letter.chained;
    const job: Job = {
      delivery: saved.delivery,
      chronicle: chained ? chronicle(agent, letter) : undefined,
      save,
      signal,
    };
    await save();
    const end = await carry(agent, letter, job, {
      permit: () => permit(agent, letter),
      onChange: show,
      retryMs,
    });
    if (!isStopped(end.progress)) return;
    await save(end.progress);
    show(end, end.progress);
  }

  #set(item: Outgoing): void {
    this.#items.set(item.id, item);
    this.#options.onChange([...this.#items.values()]);
  }

  #forget(id: string): void {
    this.#underWay.get(id)?.abort();
    if (this.#items.delete(id)) this.#options.onChange([...this.#items.values()]);
  }
}
