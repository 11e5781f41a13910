import { bytesToHex } from "viem";
import { WrongChainError } from "@/lib/network/signer";
import { systemEntropy } from "@/lib/protocol/box";
import type { Agent } from "../agent";
import type { PrivateStore } from "../private-store";
import { isStopped, type Progress, runSteps } from "../steps";
import { type Delivery, deliverySteps, type Letter } from "./delivery";

type Saved = { id: string; from: string; letter: Letter; delivery: Delivery; createdAt: number };

/** A message on its way. It stays in the outbox until the inbox has read it back from the chain. */
export type Outgoing = Saved & { progress: Progress; waitsForChain?: boolean };

const SHELF = "outbox";

type Options = {
  store: PrivateStore;
  /** Rejects if the policy forbids the letter. It is asked at each attempt. */
  permit(agent: Agent, letter: Letter): Promise<void>;
  /** Runs `work` while no other tab is working on that message. */
  exclusively(id: string, work: () => Promise<void>): Promise<void>;
  onChange(outgoing: Outgoing[]): void;
  onDelivered(): void;
};

/** Sends each conversation's messages in order, and keeps those that fail, sealed, for another try. */
export class Outbox {
  readonly #options: Options;
  readonly #items = new Map<string, Outgoing>();
  /** Those that have reached the store, where other tabs can see them. */
  readonly #stored = new Set<string>();
  readonly #queues = new Map<string, Promise<void>>();

  constructor(options: Options) {
    this.#options = options;
  }

  /** Brings back what an earlier visit left unsent. It waits for the person to say "try again". */
  async restore(agent: Agent): Promise<void> {
    for (const saved of await this.#options.store.list<Saved>(agent.identity, SHELF)) {
      if (this.#items.has(saved.id)) continue;
      this.#stored.add(saved.id);
      const steps = deliverySteps(agent, saved.letter, saved);
      const at = steps.findIndex((step) => !step.isDone?.());
      const error = "This was not sent. Its page was closed, or is another tab.";
      this.#set({
        ...saved,
        progress: {
          steps: steps.map(({ label, prompts }) => ({ label, prompts })),
          at,
          status: "failed",
          error,
        },
      });
    }
  }

  send(agent: Agent, letter: Letter): Promise<void> {
    const id = bytesToHex(systemEntropy.randomBytes(16));
    const saved = { id, from: agent.identity.name, letter, delivery: {}, createdAt: systemEntropy.now() };
    const sent = this.#enqueue(agent, saved);
    return this.#options.exclusively(id, () => sent);
  }

  async retry(agent: Agent, id: string): Promise<void> {
    const item = this.#items.get(id);
    if (!item || !isStopped(item.progress)) return;
    this.#set({ ...item, waitsForChain: false, progress: { ...item.progress, status: "running" } });
    await this.#options.exclusively(id, async () => {
      // Another tab may have taken it further meanwhile, or sent it.
      const latest = this.#stored.has(id)
        ? await this.#options.store.get<Saved>(agent.identity, SHELF, id).catch(() => item)
        : item;
      await (latest ? this.#enqueue(agent, latest) : this.discard(id));
    });
  }

  async discard(id: string): Promise<void> {
    const item = this.#items.get(id);
    if (!item) return;
    this.#items.delete(id);
    this.#options.onChange([...this.#items.values()]);
    await this.#options.store.delete(item.from, SHELF, id);
  }

  #enqueue(agent: Agent, { id, from, letter, delivery, createdAt }: Saved): Promise<void> {
    const saved = { id, from, letter, delivery, createdAt };
    const permit = { label: "Check the policy", prompts: 0, run: () => this.#options.permit(agent, letter) };
    const steps = [...(delivery.tx ? [] : [permit]), ...deliverySteps(agent, letter, saved)];
    const report = (progress: Progress) => {
      // The inbox may have seen the message, and discarded it here, before its last step ends.
      if (!this.#items.has(id)) return;
      this.#set({ ...saved, progress });
      // If the store fails, the text is still on the screen, and sending it matters more.
      this.#options.store.put(agent.identity, SHELF, id, saved).then(
        () => this.#stored.add(id),
        () => this.#stored.delete(id),
      );
    };
    this.#set({ ...saved, progress: { steps: [], at: 0, status: "running" } });
    report({ steps: [], at: 0, status: "running" });

    const conversation = `${from} ${letter.to}`;
    const sent = Promise.resolve(this.#queues.get(conversation))
      .then(() => runSteps(steps, report))
      .then(this.#options.onDelivered, (error: unknown) => {
        const item = this.#items.get(id);
        if (item && error instanceof WrongChainError) this.#set({ ...item, waitsForChain: true });
      });
    this.#queues.set(conversation, sent);
    return sent;
  }

  #set(item: Outgoing): void {
    this.#items.set(item.id, item);
    this.#options.onChange([...this.#items.values()]);
  }
}
