import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { v4 as uuid } from "uuid";
import { bytesToHex, type Hash } from "viem";
import { isRetryable } from "@/lib/network/errors";
import type { InboxPointer } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH, readHeadNumber } from "@/lib/network/network";
import { DEFAULT_BACKOFF } from "@/lib/network/retry";
import { singleFlight } from "@/lib/network/single-flight";
import { selfEncryptionKey } from "@/lib/protocol/box";
import { InvalidInputError, SendError } from "@/lib/protocol/errors";
import { assertFileLimits } from "@/lib/protocol/file";
import { historyRootKey } from "@/lib/protocol/key-file";
import type { Root } from "@/lib/protocol/root";
import { toUtf8 } from "@/lib/protocol/text";
import type { Agent } from "../agent";
import type { FileSource } from "../files/file-source";
import { fingerprintFiles, sealFiles } from "../files/sealed-files";
import type { SealedStore } from "../store/sealed-store";
import { toSendReceipt } from "./delivery-steps";
import { isPointerOnChain, Outbox, type OutboxOptions } from "./outbox";
import type { OutboxEntry } from "./outbox-store";
import type { OutgoingMessage } from "./outgoing-message";
import { attachFiles } from "./outgoing-message";

/** The collection of sends that have an id, keyed by its hash. */
const WITH_ID_COLLECTION = "sends by id";
/** The collection of sends with no id and an unreported result, keyed by an HMAC of their content. */
const UNREPORTED_COLLECTION = "unreported sends";

export const SENDER_LIMITS = {
  [WITH_ID_COLLECTION]: { rows: 100_000, bytes: 128 * 2 ** 20 },
  [UNREPORTED_COLLECTION]: { rows: 10_000, bytes: 16 * 2 ** 20 },
};

const MAX_ID_LENGTH = 512;
const MAX_RETRIES = 5;
/** After this long, the same text with no id is a new message, such as the next run of a daily job. */
const RESUME_WINDOW_MS = 12 * 3_600_000;
/** How long to keep trying to resend a message that a reorg removed. */
const RESEND_WINDOW_SECONDS = 7 * 86_400;

export type SendResult = {
  rootHash: Root;
  tx: Hash;
  /** Missing if no link was asked for, or if the message went out and its link could not be stored. */
  historyRoot?: Root;
};

type SendRecord = { fingerprint: string; entryId: string; at: number; result?: SendResult };

/** Reserves an entry for the caller's retry until its result is reported. With an id, there is no `until`. */
type Meta = { waitsForCaller?: { until?: number } };

export type SenderOptions = {
  /** An idempotency key. A repeat with the same id sends nothing, and returns the first call's result. */
  id?: string;
  /** Reports the result. If the process dies before this finishes, a repeat returns the same result. */
  report?(result: SendResult): Promise<void>;
  files?: FileSource[];
};

/** An outbox for callers that await each result and may be killed and rerun: the command, the SDK and MCP. */
export class Sender {
  readonly #outbox: Outbox<Meta>;

  constructor(
    readonly agent: Agent,
    readonly store: SealedStore,
    hooks: Pick<OutboxOptions<Meta>, "checkPolicy" | "historyWriter">,
  ) {
    this.#outbox = new Outbox({
      ...hooks,
      storeOf: () => store,
      // Each history link points to the previous one, so those go in order. Other messages go in parallel.
      orderKey: ({ id, letter: message }) =>
        message.chained ? historyRootKey(message.to, message.links.thread) : id,
      // Before a nonce is reserved nothing can have been sent, so fail at once rather than retry.
      retry: {
        backoff: DEFAULT_BACKOFF,
        mayRetry: (retries, { slot, chunksUploaded }) =>
          Boolean(slot ?? chunksUploaded) && retries < MAX_RETRIES,
      },
    });
  }

  /** Resolves once the message is on the chain. */
  async send(message: OutgoingMessage, { id, report, files = [] }: SenderOptions = {}): Promise<SendResult> {
    if (id !== undefined && (typeof id !== "string" || id.trim() === "" || id.length > MAX_ID_LENGTH))
      throw new InvalidInputError(
        "INVALID_ARGUMENT",
        `A message's id must be text of 1 to ${MAX_ID_LENGTH} characters.`,
      );
    const { agent, store } = this;
    const { to, biome = false, text, links } = message;
    const fields = [to, biome, text, links.thread, links.replyTo, links.context];
    assertFileLimits(files);
    if (files.length > 0) fields.push(...(await fingerprintFiles(files)));
    const content = sha256(toUtf8(JSON.stringify(fields)));
    const fingerprint = bytesToHex(content);
    const collection = id ? WITH_ID_COLLECTION : UNREPORTED_COLLECTION;
    const key = bytesToHex(
      id ? sha256(toUtf8(id.trim())) : hmac(sha256, selfEncryptionKey(agent.identity.keys), content),
    );
    await this.reconcile();
    // The lock is held until the result is reported, so a leftover record means that its caller has gone.
    return store.withLock(`send ${key}`, async () => {
      const found = await store.get<SendRecord>(collection, key);
      if (found && found.fingerprint !== fingerprint)
        throw new SendError(
          "ID_REUSED",
          `The id "${id}" was used for another message. Give this one an id of its own.`,
        );
      const earlier = found && (id || Date.now() < found.at + RESUME_WINDOW_MS) ? found : undefined;
      const record = earlier ?? { fingerprint, entryId: uuid(), at: Date.now() };
      // The flush that saves the message's nonce saves this record too.
      if (!earlier && !(await store.put(collection, key, record, { sync: false })) && id) {
        await store.delete(collection, key);
        throw new SendError(
          "CANNOT_SAVE",
          "The id cannot be saved on this device, so the message is not sent.",
        );
      }
      const result =
        record.result ??
        (await this.#deliver({ ...message, files }, record, id, async () => store.delete(collection, key)));
      if (
        record.result ||
        (await store.put(collection, key, { ...record, result }, { sync: Boolean(id) })) ||
        !id
      )
        await this.#release(record.entryId);
      await report?.(result);
      if (!id) await store.delete(collection, key, { sync: false });
      return result;
    });
  }

  /** Resends messages that a reorg removed, and deletes entries in final blocks. It never rejects. */
  readonly reconcile = singleFlight(() => this.#reconcile().catch(() => {}));

  async #deliver(
    { files, ...message }: OutgoingMessage & { files: FileSource[] },
    { entryId, at }: SendRecord,
    id: string | undefined,
    deleteRecord: () => Promise<void>,
  ): Promise<SendResult> {
    const [agent, outbox] = [this.agent, this.#outbox];
    const existing = await outbox.storeOf(agent).get(entryId);
    const meta = { waitsForCaller: { until: id ? undefined : at + RESUME_WINDOW_MS } };
    const attempt = async (entry = existing) =>
      entry
        ? outbox.resume(agent, entry)
        : outbox.send(agent, await this.#attach(message, files), {
            id: entryId,
            meta,
            mustPersist: Boolean(id),
          });
    let outcome = await attempt();
    // An earlier call may have sealed the message to a key that was since replaced. If so, re-seal it.
    if (existing?.delivery.sealed && outcome?.error && !outcome.delivery.sealed)
      outcome = await attempt(outcome);
    outbox.forget(entryId);
    if (outcome?.delivery.landed) {
      const { root: rootHash, tx, link } = toSendReceipt(outcome.delivery);
      return link ? { rootHash, tx, historyRoot: link } : { rootHash, tx };
    }
    // With no nonce reserved, the message can never be mined, so its records can be deleted.
    // An upload that an outage has cut off is kept, so that a repeat goes on with it.
    const isResumable = outcome?.delivery.slot ?? (outcome?.letter.chunks && isRetryable(outcome.error));
    if (!isResumable) await Promise.all([outbox.discard(agent, entryId), deleteRecord()]);
    throw outcome?.error ?? new Error("The message was taken out of the outbox before it was sent.");
  }

  async #attach(message: OutgoingMessage, sources: FileSource[]): Promise<OutgoingMessage> {
    return sources.length > 0 ? attachFiles(message, await sealFiles(this.store.chunks, sources)) : message;
  }

  /** Ends the caller's reservation, so that any process may resend the entry after a reorg, or delete it. */
  async #release(entryId: string): Promise<void> {
    const outboxStore = this.#outbox.storeOf(this.agent);
    const entry = await outboxStore.get(entryId);
    if (entry?.meta?.waitsForCaller) await outboxStore.save({ ...entry, meta: {} });
    outboxStore.unmarkStored(entryId);
  }

  async #reconcile(): Promise<void> {
    const [agent, outbox] = [this.agent, this.#outbox];
    const outboxStore = outbox.storeOf(agent);
    const ids = await outboxStore.ids();
    if (ids.length === 0) return;
    let newest: OutboxEntry<Meta> | undefined;
    for (const id of ids.toReversed()) {
      newest = await outboxStore.get(id);
      if (newest?.delivery.landed && !newest.meta?.waitsForCaller) break;
    }
    const last = newest?.delivery.landed;
    // A block's hash covers all earlier blocks. If the newest entry's is intact, check only the final ones.
    // The oldest is usually final, so it is checked in the same request.
    const first = (await outboxStore.get(ids[0] ?? ""))?.delivery.landed;
    const [head, isIntact, isFirstIntact] = await Promise.all([
      readHeadNumber(agent.network),
      !last || isPointerOnChain(agent, last),
      first !== undefined && isPointerOnChain(agent, first),
    ]);
    const isOnChain = (landed: InboxPointer) =>
      landed.blockHash === first?.blockHash ? isFirstIntact : isPointerOnChain(agent, landed);
    for (const id of ids) {
      const entry = await outboxStore.get(id);
      if (!entry) continue;
      const { landed } = entry.delivery;
      const waiting = entry.meta?.waitsForCaller;
      const isFinal = landed && head - landed.block >= FINALITY_DEPTH;
      const isExpired = Date.now() / 1000 > entry.createdAt + RESEND_WINDOW_SECONDS;
      if (waiting) {
        if (Date.now() > (waiting.until ?? Infinity)) await outboxStore.remove(id);
      } else if (landed && !isFinal && isIntact) {
        break;
      } else if (landed ? await isOnChain(landed) : isExpired) {
        if (isFinal || !landed) await outboxStore.remove(id, { sync: false });
      } else if (!agent.signer.prompts) {
        await outbox.resume(agent, entry);
        outbox.forget(id);
      }
    }
  }
}
