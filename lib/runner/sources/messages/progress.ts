import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { getBlock } from "viem/actions";
import { compareCursors, MAX_SETTLE_BATCH, type MessageCursor, type MessageRef } from "@/lib/api/runners";
import type { InboxMessage } from "@/lib/client/sync/items";
import { type ChainClient, readHeadNumber } from "@/lib/network/network";
import type { SourceContext } from "../../source";
import { HANDLED_MESSAGES, HELD_MESSAGES, METADATA_COLLECTION } from "../../state/collections";

/** How long the journal remembers a message. After that, the cursor moves past it. */
export const MESSAGE_RETENTION_SECONDS = 30 * 86_400;

/** Keyed by sender and nonce, because log positions change in a reorg. */
export const messageIdOf = ({ envelope: { from, nonce } }: InboxMessage): string => `${from} ${nonce}`;

/** Each attempt that the owner asks for is claimed and answered apart from the first. */
export const attemptIdOf = (message: InboxMessage, attempt: number): string =>
  attempt > 1 ? `${messageIdOf(message)} ${attempt}` : messageIdOf(message);

/** The console identifies a message by a hash of its id. */
export const toMessageRef = (id: string, time: number): MessageRef => ({
  id: createHash("sha256").update(id).digest("hex").slice(0, 32),
  time,
});

export type FirstStart = {
  /** The block after which messages are answered. It is used only on the first start. */
  since(): Promise<number>;
  /** That block is where the agent was created or assigned, so its owner needs no warning about earlier messages. */
  skipsNothing?: boolean;
};

/** Tracks a cursor in the sealed messages, and which messages after it are handled or held. */
export class MessageProgress {
  #cursor: MessageCursor = { block: Infinity, time: Infinity };
  readonly #handled: Set<string>;
  readonly #held: Set<string>;
  /** Messages that need no reply, and that have not yet been reported to the console. */
  readonly #unreported = new Map<string, MessageRef>();

  constructor(readonly options: SourceContext) {
    this.#handled = new Set(options.journal.ids(HANDLED_MESSAGES));
    this.#held = new Set(options.journal.ids(HELD_MESSAGES));
  }

  /** Starts from the journal's cursor, or else the console's, or else the block that `since` returns. */
  async open(chain: ChainClient, { since, skipsNothing }: FirstStart): Promise<void> {
    const { journal, presence, onNotice } = this.options;
    const shared = presence.roster.cursor;
    const stored =
      journal.get<MessageCursor>(METADATA_COLLECTION, "cursor") ?? (await this.#cursorOfBlockNumber(chain));
    const cursor = stored ?? shared ?? (await cursorAt(chain, await since()));
    if (!stored && (shared || !skipsNothing))
      onNotice?.(
        shared
          ? `${dirname(journal.file)} has no record of earlier runs. The runner resumes from the position that the console has saved.`
          : `Starting afresh, with no record of an earlier run. Sealed messages from before now (block ${cursor.block}) are not answered.`,
      );
    this.#moveTo(cursor);
  }

  get hasUnreported(): boolean {
    return this.#unreported.size > 0;
  }

  isPending(message: InboxMessage): boolean {
    return this.#isAfterCursor(message) && !this.#handled.has(messageIdOf(message));
  }

  hasBegun(id: string): boolean {
    return this.#handled.has(id);
  }

  /** Records that a message's turn has begun. Returns false if the journal could not be written. */
  begin(id: string): boolean {
    this.#handled.add(id);
    return this.options.journal.put(HANDLED_MESSAGES, id, true);
  }

  /** Records that a message gets no reply, from this runner or any other. */
  settle(message: InboxMessage): void {
    const id = messageIdOf(message);
    if (!this.#handled.has(id)) this.begin(id);
    this.#unreported.set(id, toMessageRef(id, message.pointer.time));
  }

  /** Keeps a message that was refused, or whose turn failed, out of later turns' history. */
  exclude(id: string): void {
    this.#handled.add(id);
    this.options.journal.put(HANDLED_MESSAGES, id, "excluded");
  }

  isExcluded(message: InboxMessage): boolean {
    return this.options.journal.get(HANDLED_MESSAGES, messageIdOf(message)) === "excluded";
  }

  /** Records that a message is waiting for its sender to be accepted, or for the policy to change. */
  hold(message: InboxMessage): void {
    if (!this.isHeld(message))
      this.options.journal.put(HELD_MESSAGES, messageIdOf(message), true, { sync: false });
    this.#held.add(messageIdOf(message));
  }

  isHeld(message: InboxMessage): boolean {
    return this.#held.has(messageIdOf(message));
  }

  /** Queues handled messages to be reported again, in case the console was restored or never had them. */
  reportAgain(unanswered: InboxMessage[]): void {
    for (const message of unanswered)
      if (this.#isAfterCursor(message) && this.#handled.has(messageIdOf(message))) this.settle(message);
  }

  /** Adopts the console's cursor if that is further ahead, and reports the settled messages to it. */
  async syncWithConsole(): Promise<void> {
    const { presence } = this.options;
    const shared = presence.roster.cursor;
    if (shared && compareCursors(shared, this.#cursor) > 0) this.#moveTo(shared);
    while (this.#unreported.size > 0) {
      const group = [...this.#unreported].slice(0, MAX_SETTLE_BATCH);
      await presence.postMessageStep({ step: "settle", messages: group.map(([, ref]) => ref) });
      for (const [id] of group) this.#unreported.delete(id);
    }
  }

  /** Advances the cursor past old messages, stopping before any in `waiting`, and deletes their records. */
  prune(messages: InboxMessage[], waiting: InboxMessage[], nowSeconds: number): void {
    const expiry = nowSeconds - MESSAGE_RETENTION_SECONDS;
    const limit = waiting.reduce((time, { pointer }) => Math.min(time, pointer.time), expiry);
    const newest = messages
      .map(({ pointer: { block, time } }) => ({ block, time }))
      .filter(({ time }) => time < limit)
      .sort(compareCursors)
      .at(-1);
    if (newest && compareCursors(newest, this.#cursor) > 0) this.#moveTo(newest);
    const past = messages.filter((message) => !this.#isAfterCursor(message)).map(messageIdOf);
    for (const [collection, ids] of Object.entries({
      [HANDLED_MESSAGES]: this.#handled,
      [HELD_MESSAGES]: this.#held,
    })) {
      const forgotten = past.filter((id) => ids.delete(id));
      if (forgotten.length > 0) this.options.journal.delete(collection, forgotten);
    }
  }

  #isAfterCursor({ pointer }: InboxMessage): boolean {
    return compareCursors(pointer, this.#cursor) > 0;
  }

  #moveTo(cursor: MessageCursor): void {
    this.#cursor = cursor;
    this.options.presence.cursor = cursor;
    this.options.journal.put(METADATA_COLLECTION, "cursor", cursor);
  }

  /** Version 0.1.0 kept only a block's number. After a restore, that number may belong to a later block. */
  async #cursorOfBlockNumber(chain: ChainClient): Promise<MessageCursor | undefined> {
    const { journal } = this.options;
    const block = journal.get<number>(METADATA_COLLECTION, "since");
    if (block === undefined) return undefined;
    const cursor = await cursorAt(chain, Math.min(block, await readHeadNumber(chain)));
    const { restoredAt } = chain.config;
    if (!restoredAt || restoredAt === journal.get(METADATA_COLLECTION, "sinceRestoredAt")) return cursor;
    const restore = { block: 0, time: Math.floor(restoredAt / 1000) };
    return compareCursors(cursor, restore) < 0 ? cursor : restore;
  }
}

async function cursorAt({ client }: ChainClient, block: number): Promise<MessageCursor> {
  return { block, time: Number((await getBlock(client, { blockNumber: BigInt(block) })).timestamp) };
}
