import { bytesToHex } from "viem";
import { explain, mayPass } from "@/lib/network/errors";
import type { Pointer } from "@/lib/network/inbox";
import { FINAL_DEPTH, isOnChain } from "@/lib/network/network";
import { sleep } from "@/lib/network/pacing";
import { WrongChainError } from "@/lib/network/signer";
import { systemEntropy } from "@/lib/protocol/box";
import type { Root } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import type { PrivateStore } from "../private-store";
import { isStopped, type Progress, runSteps, type Step } from "../steps";
import { deliverySteps } from "./delivery";
import type { Chronicle, Delivery, Job, Letter } from "./letter";

type Saved = {
  id: string;
  from: string;
  letter: Letter;
  delivery: Delivery;
  createdAt: number;
  /** Why it waits for a person. */
  stopped?: Progress;
};

/** A message on its way. It stays in the outbox until its block is final. */
export type Outgoing = Saved & {
  progress: Progress;
  waitsForChain?: boolean;
  /** What is in its way, while it keeps trying by itself. */
  obstacle?: string;
  /** It has been on the chain, where the inbox shows it. */
  arrived?: boolean;
};

type Options = {
  store: PrivateStore;
  /** Rejects if the policy forbids the letter. It is asked at each attempt. */
  permit(agent: Agent, letter: Letter): Promise<void>;
  chronicle(agent: Agent, letter: Letter): Chronicle;
  /** Runs `work` while no other tab is working on that conversation. */
  exclusively(conversation: string, work: () => Promise<void>): Promise<void>;
  onChange(outgoing: Outgoing[]): void;
  onDelivered(): void;
  retryMs?: number;
};

const SHELF = "outbox";
const WAITING: Progress = { steps: [], at: 0, status: "running" };

/** Sends each conversation's messages in order. All that it does is saved first, so any page can go on with it. */
export class Outbox {
  readonly #options: Options;
  readonly #items = new Map<string, Outgoing>();
  /** Those that have reached the store, where other tabs can see them. */
  readonly #stored = new Set<string>();
  readonly #queues = new Map<string, Promise<void>>();
  #stopping = new AbortController();
  #lastCreated = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  /** Takes up what an earlier visit or another tab has left. A wallet is never prompted unasked. */
  async restore(agent: Agent): Promise<void> {
    const { store } = this.#options;
    const { signal } = this.#stopping;
    const ids = (await store.ids(agent.identity.name, SHELF)).filter((id) => !this.#items.has(id));
    const found = await Promise.all(ids.map((id) => store.get<Saved>(agent.identity, SHELF, id)));
    if (signal.aborted) return;
    const resumed = found
      .filter((saved) => saved !== undefined)
      .sort((a, b) => a.createdAt - b.createdAt)
      .map((saved) => this.#restore(agent, saved));
    await Promise.all(resumed);
  }

  async send(agent: Agent, letter: Letter): Promise<void> {
    const id = bytesToHex(systemEntropy.randomBytes(16));
    this.#lastCreated = Math.max(Date.now(), this.#lastCreated + 1);
    const saved = {
      id,
      from: agent.identity.name,
      letter,
      delivery: {},
      createdAt: this.#lastCreated / 1000,
    };
    await Promise.all([this.#save(agent, saved), this.#enqueue(agent, saved)]);
  }

  async retry(agent: Agent, id: string): Promise<void> {
    const item = this.#items.get(id);
    if (item && isStopped(item.progress)) await this.#enqueue(agent, item);
  }

  async discard(id: string): Promise<void> {
    const item = this.#items.get(id);
    if (!item) return;
    this.#items.delete(id);
    this.#options.onChange([...this.#items.values()]);
    await this.#options.store.delete(item.from, SHELF, id);
  }

  /**
   * Compares an agent's messages with what its inbox has read up to `head`. One that is final is forgotten,
   * and one that a reorganisation has taken away is sent again.
   */
  async review(agent: Agent, read: (root: Root) => Pointer | undefined, head: number): Promise<void> {
    const reviews = [...this.#items.values()].map(async (item) => {
      const { id, from, delivery, progress } = item;
      if (from !== agent.identity.name || progress.status === "running") return;
      const pointer = delivery.slot?.roots.map(read).find(Boolean);
      const landed = pointer ?? delivery.landed;
      if (!landed) return;
      const holds =
        pointer ?? (await isOnChain(agent.network, { number: landed.block, hash: landed.blockHash }));
      if (this.#items.get(id) !== item) return;
      if (!holds) return this.#sendAgain(agent, item);
      if (head - landed.block >= FINAL_DEPTH) return this.discard(id);
      if (landed.blockHash === delivery.landed?.blockHash) return;
      const saved = { ...item, stopped: undefined, delivery: { ...delivery, landed } };
      this.#set({ ...saved, progress: { ...WAITING, status: "done" } });
      await this.#save(agent, saved);
    });
    await Promise.allSettled(reviews);
  }

  /** Ends all work at its next step, and forgets every text. What is unsent stays in the store. */
  stop(): void {
    this.#stopping.abort();
    this.#stopping = new AbortController();
    this.#items.clear();
    this.#options.onChange([]);
  }

  async #restore(agent: Agent, saved: Saved): Promise<void> {
    const { id, letter, delivery, stopped } = saved;
    if (this.#items.has(id)) return;
    this.#stored.add(id);
    const { prompts } = agent.signer;
    if (delivery.landed)
      return this.#set({ ...saved, arrived: true, progress: { ...WAITING, status: "done" } });
    if (stopped) return this.#set({ ...saved, progress: stopped });
    if (!prompts || delivery.sentAt) return this.#enqueue(agent, saved, { chain: !prompts });
    const all = this.#steps(agent, { ...saved, letter });
    const steps = all.map(({ label, prompts: count }) => ({ label, prompts: count }));
    const error = "This was not sent. Its page was closed, or is another tab.";
    this.#set({
      ...saved,
      progress: { steps, at: all.findIndex((step) => step.isDone?.() === false), status: "failed", error },
    });
  }

  async #sendAgain(agent: Agent, item: Outgoing): Promise<void> {
    // A node puts such a transaction back in its pool, so a wallet is asked again only if that comes to nothing.
    const sentAt = agent.signer.prompts ? Date.now() : undefined;
    const saved = { ...item, delivery: { ...item.delivery, landed: undefined, sentAt } };
    await Promise.all([this.#save(agent, saved), this.#enqueue(agent, saved)]);
  }

  #enqueue(
    agent: Agent,
    { id, from, letter, delivery, createdAt }: Saved,
    { chain = true } = {},
  ): Promise<void> {
    const saved = { id, from, letter, delivery, createdAt };
    const { signal } = this.#stopping;
    const { store, exclusively } = this.#options;
    this.#set({ ...saved, progress: WAITING });
    const conversation = `${from} ${letter.to}`;
    const work = async () => {
      // Another tab may have taken it further meanwhile, or discarded it.
      const latest = this.#stored.has(id)
        ? await store.get<Saved>(agent.identity, SHELF, id).catch(() => saved)
        : saved;
      if (signal.aborted || !this.#items.has(id)) return;
      if (!latest) return this.discard(id);
      const chained = chain && letter.chained;
      await this.#carry(
        agent,
        { ...saved, letter: { ...letter, chained }, delivery: latest.delivery },
        signal,
      );
    };
    const sent = Promise.resolve(this.#queues.get(conversation)).then(() => exclusively(conversation, work));
    this.#queues.set(
      conversation,
      sent.catch(() => {}),
    );
    return sent;
  }

  /** Runs the steps, and goes on trying for as long as the trouble is of a kind that passes. */
  async #carry(agent: Agent, saved: Saved, signal: AbortSignal): Promise<void> {
    const { onDelivered, retryMs = 2000 } = this.#options;
    const isWanted = () => !signal.aborted && this.#items.has(saved.id);
    const save = async () => (isWanted() ? this.#save(agent, saved) : undefined);
    const steps = this.#steps(agent, Object.assign(saved, { save, signal }));
    let [progress, obstacle]: [Progress, string | undefined] = [WAITING, undefined];
    const show = (more?: Partial<Outgoing>) =>
      isWanted() && this.#set({ ...saved, progress, obstacle, ...more });
    const guarded = steps.map((step) => ({
      ...step,
      async run() {
        if (!isWanted()) throw new Error("It is no longer wanted.");
        await step.run();
        if (step.isDone) obstacle = undefined;
        await save();
        if (saved.delivery.landed) onDelivered();
      },
    }));
    while (isWanted()) {
      try {
        return await runSteps(guarded, (reported) => {
          progress = reported;
          if (!isStopped(progress)) show();
        });
      } catch (error) {
        if (agent.signer.prompts || !mayPass(error)) {
          saved.stopped = progress;
          await save();
          return void show({ waitsForChain: error instanceof WrongChainError, obstacle: undefined });
        }
        [progress, obstacle] = [WAITING, explain(error)];
        show();
        await save();
        await sleep(retryMs);
      }
    }
  }

  #steps(agent: Agent, job: Saved & Job): Step[] {
    const { letter } = job;
    const { permit, chronicle } = this.#options;
    job.chronicle = letter.chained ? chronicle(agent, letter) : undefined;
    const steps = deliverySteps(agent, letter, job);
    if (job.delivery.sentAt || job.delivery.landed) return steps;
    return [{ label: "Check the policy", prompts: 0, run: () => permit(agent, letter) }, ...steps];
  }

  /** If the store fails, the text is still on the screen, and sending it matters more. */
  async #save(agent: Agent, { id, from, letter, delivery, createdAt, stopped }: Saved): Promise<void> {
    await this.#options.store
      .put(agent.identity, SHELF, id, { id, from, letter, delivery, createdAt, stopped })
      .then(
        () => this.#stored.add(id),
        () => this.#stored.delete(id),
      );
  }

  #set(item: Outgoing): void {
    this.#items.set(item.id, item);
    this.#options.onChange([...this.#items.values()]);
  }
}
