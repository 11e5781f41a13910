import { redact } from "@/lib/a2a/guards/outbound";
import { INPUT_REQUIRED } from "@/lib/a2a/model/work";
import type { Agent } from "@/lib/client/agent";
import { chronicleOf } from "@/lib/client/history/chronicle";
import { carry } from "@/lib/client/send/carry";
import { RecipientChangedError } from "@/lib/client/send/delivery";
import type { Delivery, Job, Letter } from "@/lib/client/send/letter";
import { assertPermitted } from "@/lib/client/send/permit";
import type { Message } from "@/lib/client/sync/items";
import { historyKey } from "@/lib/protocol/key-file";
import { LIMITS } from "@/lib/protocol/limits";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import type { Finish } from "../backend";
import type { Journal } from "../journal";
import { failureMark } from "./etiquette";

const SHELF = "replies";
const RETRY_MS = 1000;
const LONGEST_REASON = 1000;

/** A reply from the start of its turn until it is on the chain. Without a `delivery`, it is still being written. */
type Reply = { letter: Letter; delivery?: Delivery };

type Options = {
  agent: Agent;
  journal: Journal;
  messages(): Message[];
  policy(): Promise<AgentPolicy>;
  signal: AbortSignal;
  onError(error: unknown): void;
};

/** Keeps replies in the journal, and takes each to its inbox once, however often the runner is restarted. */
export class Replies {
  constructor(readonly options: Options) {}

  /** The ids of those that have been begun, and have not arrived. */
  get unsent(): string[] {
    return this.options.journal.ids(SHELF);
  }

  /** Saves what has been written so far. */
  draft(id: string, { peer, biome, peerKey, envelope, pointer }: Message, text = ""): void {
    const links = { replyTo: pointer.root, thread: envelope.thread };
    const letter = { to: peer, biome: biome !== undefined, text, links, onlyToKey: peerKey };
    this.options.journal.put(SHELF, id, { letter } satisfies Reply);
  }

  /** Makes a draft final. One that is final already stays as it is. */
  finish(id: string, { state, text = "", reason = "" }: Finish): void {
    const { journal } = this.options;
    const { letter, delivery } = journal.get<Reply>(SHELF, id) ?? {};
    if (!letter || delivery) return;
    const asks = state === "input-required";
    const written = [letter.text, text].filter(Boolean).join(asks ? "\n\n" : "");
    const failure = failureMark(state, redact(reason).slice(0, LONGEST_REASON));
    const whole =
      state === "completed" || asks ? withoutMarker(written) : `${shortened(written)}\n\n${failure}`.trim();
    if (whole === "") journal.delete(SHELF, id);
    else journal.put(SHELF, id, { letter: { ...letter, text: whole }, delivery: {} } satisfies Reply);
  }

  /** Tries for as long as the trouble is of a kind that passes. A reply that it gives up on stays in the journal. */
  async send(id: string): Promise<void> {
    const { agent, journal, messages, policy, signal, onError } = this.options;
    const { letter, delivery } = journal.get<Reply>(SHELF, id) ?? {};
    if (!letter || !delivery) return;
    const chain = historyKey(letter.to, letter.links.thread);
    const job: Job = {
      delivery,
      signal,
      chronicle: chronicleOf(agent, letter, {
        messages: async () => messages(),
        recall: async () => journal.get<Root>("links", chain),
        keep: async (link) => journal.put("links", chain, link),
      }),
      save: async () => journal.put(SHELF, id, { letter, delivery: job.delivery } satisfies Reply),
    };
    let failure: unknown;
    await carry(agent, letter, job, {
      onFailure(error) {
        failure = error;
      },
      retryMs: RETRY_MS,
      onChange: ({ obstacle }) => obstacle && onError(obstacle),
      async permit() {
        await assertPermitted(await policy(), letter, () => true);
        await agent.network.faucet?.(agent.identity.address);
      },
    });
    // What was written for one key is not for whoever holds the next.
    if (job.delivery.landed || failure instanceof RecipientChangedError) journal.delete(SHELF, id);
    else if (failure && !signal.aborted) throw failure;
  }
}

/** Leaves room in the message to say why its turn failed. */
const shortened = (text: string): string =>
  Buffer.from(text)
    .toString("utf8", 0, LIMITS.textBytes - 8 * LONGEST_REASON)
    .trim();

/** In a conversation, a question needs no mark. */
function withoutMarker(text: string): string {
  const trimmed = text.trim();
  return trimmed.startsWith(INPUT_REQUIRED) ? trimmed.slice(INPUT_REQUIRED.length).trim() : trimmed;
}
