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

type Options = { store: PrivateStore; onChange(outgoing: Outgoing[]): void; onDelivered(): void };

/** Sends each conversation's messages in order, and keeps those that fail, sealed, for another try. */
export class Outbox {
  readonly #options: Options;
  readonly #items = new Map<string, Outgoing>();
  readonly #queues = new Map<string, Promise<void>>();

  constructor(options: Options) {
    this.#options = options;
  }

  /** Brings back what an earlier visit left unsent. It waits for the person to say "try again". */
  async restore(agent: Agent): Promise<void> {
    for (const saved of await this.#options.store.list<Saved>(agent.identity, SHELF)) {
      if (this.#items.has(saved.id)) continue;
      const steps = deliverySteps(agent, saved.letter, saved);
      const at = steps.findIndex((step) => !step.isDone?.());
      const error = "The page was closed before this was sent.";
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
    return this.#enqueue(agent, {
      id,
      from: agent.identity.name,
      letter,
      delivery: {},
      createdAt: systemEntropy.now(),
    });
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

  #enqueue(agent: Agent, { id, from, letter, delivery, createdAt }: Saved): Promise<void> {
    const saved = { id, from, letter, delivery, createdAt };
    const steps = deliverySteps(agent, letter, saved);
    const report = (progress: Progress) => {
      // The inbox may have seen the message, and discarded it here, before its last step ends.
      if (!this.#items.has(id)) return;
      this.#set({ ...saved, progress });
      // If the store fails, the text is still on the screen, and sending it matters more.
      this.#options.store.put(agent.identity, SHELF, id, saved).catch(() => {});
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
