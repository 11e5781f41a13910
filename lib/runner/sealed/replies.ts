import { randomUUID } from "node:crypto";
import type { ReservedReply } from "@/lib/a2a/model/runners";
import type { Agent } from "@/lib/client/agent";
import { lookUp } from "@/lib/client/chain-reader";
import { chronicleOf } from "@/lib/client/history/chronicle";
import { sealValue, unsealValue } from "@/lib/client/private-store";
import { carry } from "@/lib/client/send/carry";
import { RecipientChangedError } from "@/lib/client/send/delivery";
import { type Delivery, type Job, type Letter, sealedPart } from "@/lib/client/send/letter";
import { assertPermitted } from "@/lib/client/send/permit";
import type { Slot } from "@/lib/client/send/slot";
import type { Message } from "@/lib/client/sync/items";
import { downloadBlob } from "@/lib/network/blobs";
import { explain, mayPass, PassingError } from "@/lib/network/errors";
import { isOnChain } from "@/lib/network/network";
import { readBothOwnerships } from "@/lib/network/ownership/read";
import { NOW, relationshipAt } from "@/lib/network/ownership/tenures";
import { readEnvelope } from "@/lib/protocol/envelope";
import { historyKey } from "@/lib/protocol/key-file";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import type { Finish } from "../backend";
import type { Journal } from "../journal";
import type { Presence } from "../presence";
import { finishIn } from "./etiquette";
import { REMEMBERED_SECONDS, refOf } from "./progress";
import { replyText } from "./reply-text";

const UNSENT = "replies";
const SENT = "sent";
const RETRY_MS = 1000;

/** A reply from the start of its turn. Version 0.1.0 stored only `letter` and `delivery`. */
type Reply = {
  letter: Letter;
  /** Without it, the reply is still being written. */
  delivery?: Delivery;
  /** The id under which the console reserves the message for this reply. */
  replyId?: string;
  /** The time of the message's block. */
  time?: number;
  /** The owners that it was written for. */
  relationship?: string;
  /** The console's last restore when `delivery` was begun. A later one may have undone its steps. */
  restoredAt?: number;
  handover?: Handover;
};

/** What another runner needs in order to finish a delivery without making a second message of it. */
type Handover = { root: Root; keyId: string; slot: Slot; restoredAt?: number };

class AlreadyAnsweredError extends Error {
  override name = "AlreadyAnsweredError";
}

type Options = {
  agent(): Agent;
  journal: Journal;
  presence: Presence;
  messages(): Message[];
  policy(): Promise<AgentPolicy>;
  signal: AbortSignal;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** Keeps replies in the journal, and takes each to its inbox once, across restarts, restores and runners. */
export class Replies {
  constructor(readonly options: Options) {}

  /** The ids of the messages whose replies have been begun, and have not arrived. */
  get unsent(): string[] {
    const { journal } = this.options;
    // What the name's last owner left in this folder does not open.
    return journal.ids(UNSENT).filter((id) => journal.get(UNSENT, id));
  }

  /** Those, and the ones whose replies are kept after delivery. */
  get known(): Set<string> {
    return new Set([UNSENT, SENT].flatMap((shelf) => this.options.journal.ids(shelf)));
  }

  /** Saves what has been written so far. */
  draft(
    id: string,
    { peer, biome, peerKey, envelope, pointer }: Message,
    relationship: string,
    text = "",
  ): void {
    const links = { replyTo: pointer.root, thread: envelope.thread };
    const letter = { to: peer, biome: biome !== undefined, text, links, onlyToKey: peerKey };
    this.options.journal.put(UNSENT, id, { letter, relationship, time: pointer.time } satisfies Reply);
  }

  /** Makes a draft final, and says whether there was one. An empty reply is dropped. */
  finish(id: string, finish: Finish): "written" | "empty" | undefined {
    const { journal } = this.options;
    const reply = journal.get<Reply>(UNSENT, id);
    if (!reply || reply.delivery) return undefined;
    const text = replyText(reply.letter.text, finish);
    if (text === "") journal.delete(UNSENT, id);
    else
      journal.put(UNSENT, id, { ...reply, letter: { ...reply.letter, text }, delivery: {} } satisfies Reply);
    return text === "" ? "empty" : "written";
  }

  /** Sends, in place of a final reply, the one that another runner had sealed and uploaded, if it is still stored. */
  adopt(id: string, reserved: ReservedReply): void {
    const { agent, journal } = this.options;
    const handover = unsealValue<Handover>(agent().identity, reserved.sealed);
    journal.put(UNSENT, id, { ...journal.get<Reply>(UNSENT, id), replyId: reserved.id, handover });
  }

  /** Queues a delivered reply again if a restore or a reorg has taken its block off the chain. */
  async restoreIfLost(id: string): Promise<void> {
    const { agent, journal } = this.options;
    const reply = journal.get<Reply>(SENT, id);
    const { sealed, landed } = reply?.delivery ?? {};
    if (!landed || (await isOnChain(agent().network, { number: landed.block, hash: landed.blockHash })))
      return;
    // The same envelope, which readers count once even if the first transaction comes back.
    journal.put(UNSENT, id, { ...reply, delivery: { sealed } });
    journal.delete(SENT, id);
  }

  /** Tries for as long as the trouble is of a kind that passes. A reply that it gives up on stays in the journal. */
  async send(id: string): Promise<void> {
    const { journal, presence, messages, signal, onError, onNotice } = this.options;
    const agent = this.options.agent();
    const stored = journal.get<Reply>(UNSENT, id);
    if (!stored?.delivery) return;
    const { handover, ...reply } = { replyId: randomUUID(), time: Math.floor(Date.now() / 1000), ...stored };
    const { letter } = reply;
    const chain = historyKey(letter.to, letter.links.thread);
    const keep = (shelf: string) =>
      journal.put(shelf, id, { ...reply, delivery: job.delivery } satisfies Reply);
    /** After a restore, the upload and the transaction's nonce may be gone. It says whether it started again. */
    function restartAfter(restoredAt: number | undefined): boolean {
      if (restoredAt === reply.restoredAt) return false;
      reply.restoredAt = restoredAt;
      job.delivery = { sealed: job.delivery.sealed };
      return true;
    }
    const job: Job = {
      delivery: stored.delivery,
      signal,
      chronicle: chronicleOf(agent, letter, {
        messages: async () => messages(),
        recall: async () => journal.get<Root>("links", `${reply.restoredAt ?? ""}${chain}`),
        keep: async (link) => void journal.put("links", `${reply.restoredAt ?? ""}${chain}`, link),
      }),
      save: async () => {
        keep(UNSENT);
        const { slot, landed } = job.delivery;
        if (!slot || landed) return;
        // This comes before each transaction, so no runner sends a reply but the one that is reserved.
        const { root, keyId } = sealedPart(job.delivery);
        const sealed = sealValue(agent.identity, {
          root,
          keyId,
          slot,
          restoredAt: reply.restoredAt,
        } satisfies Handover);
        const reserve = (key: string) =>
          presence.step({
            step: "reply",
            message: refOf(key, reply.time),
            reply: { id: reply.replyId, sealed },
          });
        const first = await reserve(id);
        // Another runner has reported the turn as failed. Finished work still goes out, as one late reply.
        const late = first.outcome === "taken" && finishIn(letter.text).state === "completed";
        const { outcome, restoredAt } = late ? await reserve(`late ${id}`) : first;
        if (outcome !== "granted")
          throw new AlreadyAnsweredError("Another runner has answered that message.");
        if (restartAfter(restoredAt))
          throw new PassingError("The console was restored, so a reply is sent again.");
      },
    };
    if (handover) {
      job.delivery = await deliveryOf(agent, handover);
      reply.restoredAt = handover.restoredAt;
    }
    restartAfter(presence.roster.restoredAt);
    let failure: unknown;
    await carry(agent, letter, job, {
      onFailure(error) {
        failure = error;
      },
      retryMs: RETRY_MS,
      onChange: ({ obstacle }) => obstacle && onError(obstacle),
      permit: () => this.#permit(agent, reply),
    });
    if (job.delivery.landed) keep(SENT);
    else if (!failure || signal.aborted) return;
    else {
      // What was written for one key, or one owner, is not for whoever comes next.
      const final = failure instanceof RecipientChangedError || failure instanceof AlreadyAnsweredError;
      if (!final && Date.now() / 1000 - reply.time < REMEMBERED_SECONDS) throw failure;
      onNotice?.(`A reply to ${letter.to} is not sent. ${explain(failure)}`);
    }
    journal.delete(UNSENT, id);
  }

  async #permit(agent: Agent, { letter, relationship }: Reply): Promise<void> {
    await assertPermitted(await this.options.policy(), letter, () => true);
    // A direct reply is tied to its recipient's key. A post would be sealed to whatever key the biome has now.
    if (letter.biome && relationship) {
      const [own, biome] = await readBothOwnerships(
        await lookUp(agent.network),
        agent.identity.name,
        letter.to,
      );
      if (relationshipAt(own, biome, NOW).id !== relationship)
        throw new RecipientChangedError(`${letter.to} has changed hands since the post that this answers.`);
    }
    await agent.network.faucet?.(agent.identity.address);
  }
}

/** If its envelope is lost, the delivery starts from nothing. */
async function deliveryOf({ network }: Agent, { root, keyId, slot }: Handover): Promise<Delivery> {
  try {
    const { document: envelope } = await readEnvelope(await downloadBlob(network.blobs, root));
    // The reply's text is not at hand, so the sender's next history link lists it.
    return { sealed: { envelope, root, keyId }, uploaded: true, slot, link: null };
  } catch (error) {
    if (mayPass(error)) throw error;
    return {};
  }
}
