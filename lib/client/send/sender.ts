import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { v4 as uuid } from "uuid";
import { bytesToHex, type Hash } from "viem";
import { FINAL_DEPTH, readHead } from "@/lib/network/network";
import { ownKey } from "@/lib/protocol/box";
import { historyKey } from "@/lib/protocol/key-file";
import type { Root } from "@/lib/protocol/root";
import { toUtf8 } from "@/lib/protocol/text";
import type { Agent } from "../agent";
import type { SealedStore } from "../store/sealed-store";
import { retryDelay } from "../sync/patience";
import { receiptOf } from "./delivery";
import type { Letter } from "./letter";
import { holds, Outbox, type OutboxOptions } from "./outbox";
import type { OutboxEntry } from "./outbox-store";

/** Sends by the hash of their id. */
const WITH_ID = "sends by id";
/** Sends with no id whose caller has not been given the result, by a keyed hash of their content. */
const UNREPORTED = "unreported sends";

export const SENDER_LIMITS = {
  [WITH_ID]: { rows: 100_000, bytes: 128 * 2 ** 20 },
  [UNREPORTED]: { rows: 10_000, bytes: 16 * 2 ** 20 },
};

const MAX_ID_LENGTH = 512;
const MAX_RETRIES = 5;
/** After this, the same text with no id is a new message, as tomorrow's run of a daily job is. */
const RESUMABLE_MS = 12 * 3_600_000;
/** A message that a reorg took away, and that cannot be sent again, is given up after this. */
const RESEND_SECONDS = 7 * 86_400;

export type SendResult = {
  rootHash: Root;
  tx: Hash;
  /** Missing if no link was asked for, or if the message went out and its link could not be stored. */
  historyRoot?: Root;
};

type SendRecord = { fingerprint: string; entryId: string; at: number; result?: SendResult };

/** While its caller has no result, an entry is left for the caller's next attempt: until then, or with an id for good. */
type Meta = { waitsForCaller?: { until?: number } };

export type SenderOptions = {
  /** A repeat with the same id gives the first one's result, and sends nothing. */
  id?: string;
  /** Reports the result. If the process ends before this has, the same call gives that result again. */
  report?(result: SendResult): Promise<void>;
};

/** The outbox for a caller that waits for each result, and may be killed and call again: the command, the SDK, MCP. */
export class Sender {
  readonly #outbox: Outbox<Meta>;
  #reviewing: Promise<void> | undefined;

  constructor(
    readonly agent: Agent,
    readonly store: SealedStore,
    hooks: Pick<OutboxOptions<Meta>, "permit" | "chronicle">,
  ) {
    this.#outbox = new Outbox({
      ...hooks,
      storeOf: () => store,
      // Each history link names the one before it. Other messages need not wait for each other.
      orderKey: ({ id, letter }) => (letter.chained ? historyKey(letter.to, letter.links.thread) : id),
      // Until a transaction may be out, the caller can as well be told at once.
      retry: (failures, { slot }) => (slot && failures < MAX_RETRIES ? retryDelay(failures) : undefined),
    });
  }

  /** Resolves once the message is on the chain. */
  async send(letter: Letter, { id, report }: SenderOptions = {}): Promise<SendResult> {
    if (id !== undefined && (typeof id !== "string" || id.trim() === "" || id.length > MAX_ID_LENGTH))
      throw new Error(`A message's id must be text of 1 to ${MAX_ID_LENGTH} characters.`);
    const { agent, store } = this;
    const { to, biome = false, text, links } = letter;
    const content = sha256(
      toUtf8(JSON.stringify([to, biome, text, links.thread, links.replyTo, links.context])),
    );
    const fingerprint = bytesToHex(content);
    const collection = id ? WITH_ID : UNREPORTED;
    const key = bytesToHex(
      id ? sha256(toUtf8(id.trim())) : hmac(sha256, ownKey(agent.identity.keys), content),
    );
    await this.review();
    // Held until the result is reported, so a second caller that finds the record knows that the first has gone.
    return store.withLock(`send ${key}`, async () => {
      const found = await store.get<SendRecord>(collection, key);
      if (found && found.fingerprint !== fingerprint)
        throw new Error(`The id "${id}" was used for another message. Give this one an id of its own.`);
      const earlier = found && (id || Date.now() < found.at + RESUMABLE_MS) ? found : undefined;
      const record = earlier ?? { fingerprint, entryId: uuid(), at: Date.now() };
      if (!earlier && !(await store.put(collection, key, record)) && id) {
        await store.delete(collection, key);
        throw new Error("The id cannot be saved on this device, so the message is not sent.");
      }
      const result =
        record.result ?? (await this.#deliver(letter, record, id, async () => store.delete(collection, key)));
      if (record.result || (await store.put(collection, key, { ...record, result })) || !id)
        await this.#release(record.entryId);
      await report?.(result);
      if (!id) await store.delete(collection, key, { sync: false });
      return result;
    });
  }

  /** Sends again what a reorganisation has taken off the chain, and forgets what is final. It never rejects. */
  review(): Promise<void> {
    this.#reviewing ??= this.#review()
      .catch(() => {})
      .finally(() => {
        this.#reviewing = undefined;
      });
    return this.#reviewing;
  }

  async #deliver(
    letter: Letter,
    { entryId, at }: SendRecord,
    id: string | undefined,
    forgetRecord: () => Promise<void>,
  ): Promise<SendResult> {
    const [agent, outbox] = [this.agent, this.#outbox];
    const begun = await outbox.storeOf(agent).get(entryId);
    const meta = { waitsForCaller: { until: id ? undefined : at + RESUMABLE_MS } };
    const attempt = (entry = begun) =>
      entry
        ? outbox.resume(agent, entry)
        : outbox.send(agent, letter, { id: entryId, meta, mustPersist: Boolean(id) });
    let end = await attempt();
    // What an earlier call sealed may be for a key that has been replaced since. It is sealed anew.
    if (begun?.delivery.sealed && end?.error && !end.delivery.sealed) end = await attempt(end);
    outbox.forget(entryId);
    if (end?.delivery.landed) {
      const { root: rootHash, tx, link } = receiptOf(end.delivery);
      return link ? { rootHash, tx, historyRoot: link } : { rootHash, tx };
    }
    // With no nonce reserved, it cannot arrive, and nothing need be remembered.
    if (!end?.delivery.slot) await Promise.all([outbox.discard(agent, entryId), forgetRecord()]);
    throw end?.error ?? new Error("The message was taken out of the outbox before it was sent.");
  }

  /** From here on, any process may send the entry again after a reorg, or forget it. */
  async #release(entryId: string): Promise<void> {
    const saved = this.#outbox.storeOf(this.agent);
    const entry = await saved.get(entryId);
    if (entry?.meta?.waitsForCaller) await saved.save({ ...entry, meta: {} });
    saved.unwatch(entryId);
  }

  async #review(): Promise<void> {
    const [agent, outbox] = [this.agent, this.#outbox];
    const saved = outbox.storeOf(agent);
    const ids = await saved.ids();
    if (ids.length === 0) return;
    let newest: OutboxEntry<Meta> | undefined;
    for (const id of ids.toReversed()) {
      newest = await saved.get(id);
      if (newest?.delivery.landed && !newest.meta?.waitsForCaller) break;
    }
    const last = newest?.delivery.landed;
    // A block's hash covers all before it, so while the newest holds, only the final ones need a look.
    const [head, isIntact] = await Promise.all([readHead(agent.network), !last || holds(agent, last)]);
    for (const id of ids) {
      const entry = await saved.get(id);
      if (!entry) continue;
      const { landed } = entry.delivery;
      const waiting = entry.meta?.waitsForCaller;
      const isFinal = landed && head - landed.block >= FINAL_DEPTH;
      if (waiting) {
        if (Date.now() > (waiting.until ?? Infinity)) await saved.remove(id);
      } else if (landed && !isFinal && isIntact) {
        break;
      } else if (landed ? await holds(agent, landed) : Date.now() / 1000 > entry.createdAt + RESEND_SECONDS) {
        if (isFinal || !landed) await saved.remove(id);
      } else if (!agent.signer.prompts) {
        await outbox.resume(agent, entry);
        outbox.forget(id);
      }
    }
  }
}
