import { randomUUID } from "node:crypto";
import { outputLimitReason } from "@/lib/a2a/task/events";
import type { ReservedReply } from "@/lib/api/runners";
import type { Agent } from "@/lib/client/agent";
import type { SealedFiles } from "@/lib/client/files/sealed-files";
import { assertPolicyAllowsSend } from "@/lib/client/outbox/check-policy";
import { RecipientChangedError } from "@/lib/client/outbox/delivery-steps";
import { createHistoryWriter } from "@/lib/client/outbox/history-writer";
import type { NonceReservation } from "@/lib/client/outbox/nonce-reservation";
import { type ActiveOutboxEntry, isPointerOnChain, Outbox } from "@/lib/client/outbox/outbox";
import { OUTBOX_COLLECTION, type OutboxEntry } from "@/lib/client/outbox/outbox-store";
import {
  attachFiles,
  type DeliveryState,
  getPossibleRoots,
  getSealedMessage,
  type OutgoingMessage,
} from "@/lib/client/outbox/outgoing-message";
import { sealValue, unsealValue } from "@/lib/client/store/sealed-store";
import type { InboxMessage } from "@/lib/client/sync/items";
import { LATEST_POSITION, ownerPairAt } from "@/lib/network/ens/ownership/periods";
import { formatError, isRetryable, TransientError } from "@/lib/network/errors";
import { fixedDelay } from "@/lib/network/retry";
import { downloadBlob } from "@/lib/network/storage/blobs";
import { parseSignedEnvelope } from "@/lib/protocol/envelope";
import { defineError, SendError } from "@/lib/protocol/errors";
import { historyRootKey } from "@/lib/protocol/key-file";
import { LIMITS } from "@/lib/protocol/limits";
import { parseTurnResult } from "@/lib/protocol/reply-status";
import { parseContent } from "@/lib/protocol/request";
import type { Root } from "@/lib/protocol/root";
import type { TurnResult } from "../../backend";
import type { AdmissionRules } from "../../consent/rules";
import { readAgentOwnershipPair } from "../../consent/scopes";
import type { SourceContext } from "../../source";
import { HISTORY_LINKS, REPLY_DRAFTS, SENT_REPLIES } from "../../state/collections";
import { MESSAGE_RETENTION_SECONDS, messageIdOf, toMessageRef } from "./progress";
import { type AnswerFields, buildAnswerText, buildReplyText } from "./reply-text";

const RETRY_MS = 1000;
const TOP_UP_EVERY_MS = 10_000;

type ReplyMeta = {
  /** The id under which the console reserves the message for this reply. */
  replyId: string;
  /** The time of the message's block. */
  time: number;
  /** The id of the `OwnerPair` that the reply was written for. */
  relationship?: string;
  /** The console's `restoredAt` when delivery began. A later restore may have undone the delivery's steps. */
  restoredAt?: number;
  /** A round takes one answer from each member, so a late one must not follow a failure. */
  inRound?: boolean;
};

/** A reply as the journal stores it. Version 0.1.0 stored only `letter` and `delivery`. */
type StoredReply = Partial<ReplyMeta> & {
  letter: OutgoingMessage;
  /** Absent while the reply is still being written. */
  delivery?: DeliveryState;
  handover?: Handover;
  /** Set if the reply answers a request. */
  answer?: AnswerFields;
  attached?: SealedFiles;
};

type Draft = Pick<StoredReply, "relationship" | "answer" | "inRound" | "attached"> & {
  text: string;
  thread?: string;
};

/** A turn's result, or a notice from the runner itself, which is sent as it is. */
export type ReplyOutcome = TurnResult | { notice: string };

/** What another runner needs to finish a delivery without sending a duplicate. */
type Handover = { root: Root; keyId: string; slot: NonceReservation; restoredAt?: number };

class AlreadyAnsweredError extends defineError("AlreadyAnsweredError", "ALREADY_ANSWERED") {}

type ReplySenderOptions = SourceContext & {
  agent(): Agent;
  messages(): InboxMessage[];
  rules(): Promise<AdmissionRules>;
  signal: AbortSignal;
};

/** Journals replies, and has the outbox send each exactly once, across restarts, restores and runners. */
export class ReplySender {
  readonly #outbox: Outbox<ReplyMeta>;
  #toppedUpAt = 0;

  constructor(readonly options: ReplySenderOptions) {
    const { journal, messages, signal, onError } = options;
    this.#outbox = new Outbox({
      storeOf: () => journal,
      // The scheduler has put each context's turns in order already.
      orderKey: ({ id }) => id,
      retry: { backoff: fixedDelay(RETRY_MS) },
      checkPolicy: (agent, entry) => this.#permit(agent, entry),
      beforeTransaction: (agent, sending) => this.#reserve(agent, sending),
      historyWriter(agent, entry) {
        const chain = () =>
          `${entry.meta?.restoredAt ?? ""}${historyRootKey(entry.letter.to, entry.letter.links.thread)}`;
        return createHistoryWriter(agent, entry.letter, {
          messages: async () => messages(),
          loadHead: async () => journal.get<Root>(HISTORY_LINKS, chain()),
          saveHead: async (link) => void journal.put(HISTORY_LINKS, chain(), link),
        });
      },
      onChange: (_, changed) => changed?.obstacle && onError(changed.obstacle),
    });
    signal.addEventListener("abort", () => this.#outbox.stop());
  }

  /** The ids of the messages whose replies are started but not yet delivered. */
  get unsent(): string[] {
    const { journal } = this.options;
    // Skip rows that do not decrypt, which a previous owner of the name may have left in this folder.
    const readable = (collection: string) =>
      journal.ids(collection).filter((id) => journal.get(collection, id));
    return [...new Set([REPLY_DRAFTS, OUTBOX_COLLECTION].flatMap(readable))];
  }

  /** The ids in `unsent`, plus those of delivered replies that are still stored. */
  get known(): Set<string> {
    return new Set(
      [REPLY_DRAFTS, OUTBOX_COLLECTION, SENT_REPLIES].flatMap((each) => this.options.journal.ids(each)),
    );
  }

  draft(id: string, question: InboxMessage, { text, thread, ...meta }: Draft): void {
    const { peer, biome, peerKey, pointer } = question;
    const links = { replyTo: pointer.root, thread };
    const letter = { to: peer, biome: biome !== undefined, text, links, onlyToKey: peerKey };
    this.#saveDraft(id, { ...meta, letter, time: pointer.time });
  }

  /** Whether one of the agent's runners wrote `reply`. The console knows of those that this journal lacks. */
  async isOwnReply(reply: InboxMessage, question: InboxMessage): Promise<boolean> {
    const { agent, journal, presence } = this.options;
    const id = messageIdOf(question);
    const isReply = (roots: Root[]) => roots.includes(reply.pointer.root);
    const wasSent = (key: string) =>
      isReply(getPossibleRoots(journal.get<StoredReply>(SENT_REPLIES, key)?.delivery ?? {}));
    // A retry's id starts with that of its message.
    if (wasSent(id) || journal.ids(SENT_REPLIES).some((key) => key.startsWith(`${id} `) && wasSent(key)))
      return true;
    const reserved = await presence.postMessageStep({
      step: "read",
      message: toMessageRef(id, question.pointer.time),
    });
    const handover = reserved.reply && unsealValue<Handover>(agent().identity, reserved.reply.sealed);
    return handover !== undefined && isReply([handover.root, ...(handover.slot.roots ?? [])]);
  }

  /** Makes a draft final, or drops it if it is empty. Returns `undefined` if there was no open draft. */
  finish(id: string, ending: ReplyOutcome): "written" | "empty" | undefined {
    const reply = this.options.journal.get<StoredReply>(REPLY_DRAFTS, id);
    if (!reply || reply.delivery) return undefined;
    const letter = buildLetter(reply, ending);
    const { text } = letter;
    if (text === "") this.options.journal.delete(REPLY_DRAFTS, id);
    else this.#saveDraft(id, { ...reply, letter, delivery: {} });
    return text === "" ? "empty" : "written";
  }

  /** Replaces a final reply with the one that another runner sealed and uploaded, if that is still stored. */
  adopt(id: string, reserved: ReservedReply): void {
    const { agent, journal } = this.options;
    const handover = unsealValue<Handover>(agent().identity, reserved.sealed);
    journal.put(REPLY_DRAFTS, id, {
      ...journal.get<StoredReply>(REPLY_DRAFTS, id),
      replyId: reserved.id,
      handover,
    });
  }

  /** Queues a delivered reply again if a restore or a reorg has taken its block off the chain. */
  async restoreIfLost(id: string): Promise<void> {
    const { agent, journal } = this.options;
    const reply = journal.get<StoredReply>(SENT_REPLIES, id);
    const { sealed, landed } = reply?.delivery ?? {};
    if (!landed || (await isPointerOnChain(agent(), landed))) return;
    // Reuse the envelope, so that readers deduplicate it if the first transaction is mined again.
    journal.put(REPLY_DRAFTS, id, { ...reply, delivery: { sealed } });
    journal.delete(SENT_REPLIES, id);
  }

  /** Retries for as long as errors are transient. After any other error, the reply stays in the outbox. */
  async send(id: string): Promise<void> {
    const { journal, signal, onNotice } = this.options;
    const agent = this.options.agent();
    const entry = await this.#moveToOutbox(agent, id);
    let end = entry && !signal.aborted ? await this.#outbox.resume(agent, entry) : undefined;
    // Nobody is here to try again, so a reply is sealed anew at once. Its recipient is checked again too.
    if (end?.error instanceof SendError && end.error.code === "KEY_CHANGED" && !signal.aborted)
      end = await this.#outbox.resume(this.options.agent(), end);
    this.#outbox.forget(id);
    if (!end || signal.aborted) return;
    const { letter, delivery, meta, error } = end;
    if (delivery.landed) journal.put(SENT_REPLIES, id, { ...meta, letter, delivery } satisfies StoredReply);
    else {
      // A reply written for one key or owner must never go to the next one, so that error is final.
      const final = error instanceof RecipientChangedError || error instanceof AlreadyAnsweredError;
      if (!final && Date.now() / 1000 - (meta?.time ?? 0) < MESSAGE_RETENTION_SECONDS) throw error;
      onNotice?.(`A reply to ${letter.to} is not sent. ${formatError(error)}`);
    }
    await this.#outbox.discard(agent, id);
  }

  /** The flush that marks a turn as begun, or that moves its reply to the outbox, saves the draft too. */
  #saveDraft(id: string, reply: StoredReply): void {
    this.options.journal.put(REPLY_DRAFTS, id, reply, { sync: false });
  }

  /** Returns the reply's outbox entry, or `undefined` if the reply is not final. */
  async #moveToOutbox(agent: Agent, id: string): Promise<OutboxEntry<ReplyMeta> | undefined> {
    const { journal, presence } = this.options;
    const saved = this.#outbox.storeOf(agent);
    let entry = await saved.get(id);
    const draft = journal.get<StoredReply>(REPLY_DRAFTS, id);
    if (!entry && draft?.delivery) {
      const { letter, handover, relationship, inRound, replyId = randomUUID() } = draft;
      const time = draft.time ?? Math.floor(Date.now() / 1000);
      entry = {
        id,
        from: agent.identity.name,
        letter: { ...letter, chained: true },
        delivery: handover ? await rebuildDelivery(agent, handover) : draft.delivery,
        createdAt: time,
        meta: { replyId, time, relationship, inRound, restoredAt: (handover ?? draft).restoredAt },
      };
    }
    if (!entry) return undefined;
    resetAfterRestore(entry, presence.roster.restoredAt);
    await saved.save(entry);
    if (draft) journal.delete(REPLY_DRAFTS, id);
    return entry;
  }

  /** Runs before each transaction, so that only the reply that the console has reserved is ever sent. */
  async #reserve(agent: Agent, sending: ActiveOutboxEntry<ReplyMeta>): Promise<void> {
    const { id, letter, delivery, meta } = sending;
    const { slot } = delivery;
    if (!slot || !meta) return;
    const { root, keyId } = getSealedMessage(delivery);
    const handover: Handover = { root, keyId, slot, restoredAt: meta.restoredAt };
    const reply = { id: meta.replyId, sealed: sealValue(agent.identity, handover) };
    const reserve = (key: string) =>
      this.options.presence.postMessageStep({ step: "reply", message: toMessageRef(key, meta.time), reply });
    const first = await reserve(id);
    // Another runner has reported the turn as failed. Finished work still goes out, as one late reply.
    const { state } = parseTurnResult(parseContent(letter.text).markdown);
    const late = first.outcome === "taken" && state === "completed" && !meta.inRound;
    const { outcome, restoredAt } = late ? await reserve(`late ${id}`) : first;
    if (outcome !== "granted") throw new AlreadyAnsweredError("Another runner has answered that message.");
    if (resetAfterRestore(sending, restoredAt))
      throw new TransientError("The console was restored, so a reply is sent again.");
  }

  /** On the local network. One top-up pays for far more replies than fit in `TOP_UP_EVERY_MS`. */
  async #topUp({ network, identity }: Agent): Promise<void> {
    if (Date.now() < this.#toppedUpAt + TOP_UP_EVERY_MS) return;
    await network.faucet?.(identity.address);
    this.#toppedUpAt = Date.now();
  }

  async #permit(agent: Agent, { letter, meta }: OutboxEntry<ReplyMeta>): Promise<void> {
    const relationship = meta?.relationship;
    const [{ policy, consentOf }] = await Promise.all([this.options.rules(), this.#topUp(agent)]);
    if (consentOf(letter.to) === "blocked")
      throw new RecipientChangedError(`The agent has blocked or left ${letter.to} since the turn began.`);
    await assertPolicyAllowsSend(policy, letter, () => true);
    // A direct reply is tied to its recipient's key, but a post would be sealed to the biome's current key.
    if (letter.biome && relationship) {
      const [own, biome] = await readAgentOwnershipPair(agent, letter.to);
      if (ownerPairAt(own, biome, LATEST_POSITION).id !== relationship)
        throw new RecipientChangedError(`${letter.to} has changed hands since the post that this answers.`);
    }
  }
}

function buildLetter(reply: StoredReply, ending: ReplyOutcome): OutgoingMessage {
  const letter = { ...reply.letter, text: formatReply(reply, ending) };
  if (!reply.attached?.files.length || "notice" in ending) return letter;
  const withFiles = attachFiles(letter, reply.attached);
  if (Buffer.byteLength(withFiles.text) <= LIMITS.textBytes) return withFiles;
  // JSON takes up to six bytes for a character.
  const start = { ...reply.letter, text: reply.letter.text.slice(0, LIMITS.textBytes / 8) };
  return buildLetter(
    { ...reply, letter: start },
    { state: "failed", reason: outputLimitReason(LIMITS.textBytes) },
  );
}

function formatReply({ letter, answer }: StoredReply, ending: ReplyOutcome): string {
  if ("notice" in ending) return ending.notice;
  return answer ? buildAnswerText(letter.text, ending, answer) : buildReplyText(letter.text, ending);
}

/** A restore may undo the upload and the nonce, so this resets the delivery. Returns whether it did. */
function resetAfterRestore(entry: OutboxEntry<ReplyMeta>, restoredAt: number | undefined): boolean {
  if (!entry.meta || restoredAt === entry.meta.restoredAt) return false;
  entry.meta = { ...entry.meta, restoredAt };
  entry.delivery = { sealed: entry.delivery.sealed };
  return true;
}

/** Rebuilds a delivery that another runner began. If the envelope is lost, the delivery starts over. */
async function rebuildDelivery({ network }: Agent, { root, keyId, slot }: Handover): Promise<DeliveryState> {
  try {
    const { document: envelope } = await parseSignedEnvelope(await downloadBlob(network.blobs, root));
    // We lack the reply's plaintext, so it gets no history link. The sender's next link lists it instead.
    return { sealed: { envelope, root, keyId }, uploaded: true, slot, link: null };
  } catch (error) {
    if (isRetryable(error)) throw error;
    return {};
  }
}
