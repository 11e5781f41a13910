import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { getBlock } from "viem/actions";
import { type Cursor, compareCursors, MAX_SETTLED, type MessageRef } from "@/lib/a2a/model/runners";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import type { Message } from "@/lib/client/sync/items";
import { type Ledger, readHead } from "@/lib/network/network";
import type { Presence } from "../presence";

const HANDLED = "handled";
const HELD = "held";

/** How long the journal remembers a message. After that, the cursor moves past it. */
export const REMEMBERED_SECONDS = 30 * 86_400;

/** Keyed by sender and nonce, because log positions change in a reorg. */
export const idOf = ({ envelope: { from, nonce } }: Message): string => `${from} ${nonce}`;

/** The console identifies a message by a hash of its id. */
export const refOf = (id: string, time: number): MessageRef => ({
  id: createHash("sha256").update(id).digest("hex").slice(0, 32),
  time,
});

type Options = { journal: SqliteStore; presence: Presence; onNotice?(text: string): void };

/** Tracks a cursor in the sealed messages, and which messages after it are handled or held. */
export class Progress {
  #cursor: Cursor = { block: Infinity, time: Infinity };
  readonly #handled: Set<string>;
  readonly #held: Set<string>;
  /** Messages that need no reply, and that have not yet been reported to the console. */
  readonly #unshared = new Map<string, MessageRef>();

  constructor(readonly options: Options) {
    this.#handled = new Set(options.journal.ids(HANDLED));
    this.#held = new Set(options.journal.ids(HELD));
  }

  /** Starts from the journal's cursor, or else the console's, or else the block that `since` returns. */
  async open(ledger: Ledger, since: () => Promise<number>): Promise<void> {
    const { journal, presence, onNotice } = this.options;
    const shared = presence.roster.cursor;
    const kept = journal.get<Cursor>("facts", "cursor") ?? (await this.#cursorOfBlockNumber(ledger));
    const cursor = kept ?? shared ?? (await cursorAt(ledger, await since()));
    if (!kept)
      onNotice?.(
        shared
          ? `${dirname(journal.file)} has no record of earlier runs. The runner resumes from the position that the console has saved.`
          : `Starting afresh, with no record of an earlier run. Sealed messages from before now (block ${cursor.block}) are not answered.`,
      );
    this.#moveTo(cursor);
  }

  isOpen(message: Message): boolean {
    return this.#isAfterCursor(message) && !this.#handled.has(idOf(message));
  }

  /** Records that a message's turn has begun. Returns false if the journal could not be written. */
  begin(id: string): boolean {
    this.#handled.add(id);
    return this.options.journal.put(HANDLED, id, true);
  }

  /** Records that a message gets no reply, from this runner or any other. */
  settle(message: Message): void {
    if (!this.#handled.has(idOf(message))) this.begin(idOf(message));
    this.#unshared.set(idOf(message), refOf(idOf(message), message.pointer.time));
  }

  /** Keeps a message that was refused, or whose turn failed, out of later turns' history. */
  exclude(id: string): void {
    this.#handled.add(id);
    this.options.journal.put(HANDLED, id, "excluded");
  }

  isExcluded(message: Message): boolean {
    return this.options.journal.get(HANDLED, idOf(message)) === "excluded";
  }

  /** Records that a message is waiting for its sender to be accepted, or for the policy to change. */
  hold(message: Message): void {
    if (!this.isHeld(message)) this.options.journal.put(HELD, idOf(message), true, { sync: false });
    this.#held.add(idOf(message));
  }

  isHeld(message: Message): boolean {
    return this.#held.has(idOf(message));
  }

  /** Queues handled messages to be reported again, in case the console was restored or never had them. */
  reshare(unanswered: Message[]): void {
    for (const message of unanswered)
      if (this.#isAfterCursor(message) && this.#handled.has(idOf(message))) this.settle(message);
  }

  /** Adopts the console's cursor if that is further ahead, and reports the settled messages to it. */
  async exchange(): Promise<void> {
    const { presence } = this.options;
    const shared = presence.roster.cursor;
    if (shared && compareCursors(shared, this.#cursor) > 0) this.#moveTo(shared);
    while (this.#unshared.size > 0) {
      const group = [...this.#unshared].slice(0, MAX_SETTLED);
      await presence.step({ step: "settle", messages: group.map(([, ref]) => ref) });
      for (const [id] of group) this.#unshared.delete(id);
    }
  }

  /** Advances the cursor past old messages, stopping before any in `waiting`, and deletes their records. */
  prune(messages: Message[], waiting: Message[], nowSeconds: number): void {
    const limit = waiting.reduce(
      (time, { pointer }) => Math.min(time, pointer.time),
      nowSeconds - REMEMBERED_SECONDS,
    );
    const newest = messages
      .map(({ pointer: { block, time } }) => ({ block, time }))
      .filter(({ time }) => time < limit)
      .sort(compareCursors)
      .at(-1);
    if (newest && compareCursors(newest, this.#cursor) > 0) this.#moveTo(newest);
    const past = messages.filter((message) => !this.#isAfterCursor(message)).map(idOf);
    for (const [collection, ids] of [
      [HANDLED, this.#handled],
      [HELD, this.#held],
    ] as const) {
      const forgotten = past.filter((id) => ids.delete(id));
      if (forgotten.length > 0) this.options.journal.delete(collection, forgotten);
    }
  }

  #isAfterCursor({ pointer }: Message): boolean {
    return compareCursors(pointer, this.#cursor) > 0;
  }

  #moveTo(cursor: Cursor): void {
    this.#cursor = cursor;
    this.options.presence.cursor = cursor;
    this.options.journal.put("facts", "cursor", cursor);
  }

  /** Version 0.1.0 kept only a block's number. After a restore, that number may belong to a later block. */
  async #cursorOfBlockNumber(ledger: Ledger): Promise<Cursor | undefined> {
    const { journal } = this.options;
    const block = journal.get<number>("facts", "since");
    if (block === undefined) return undefined;
    const cursor = await cursorAt(ledger, Math.min(block, await readHead(ledger)));
    const { restoredAt } = ledger.facts;
    if (!restoredAt || restoredAt === journal.get("facts", "sinceRestoredAt")) return cursor;
    const restore = { block: 0, time: Math.floor(restoredAt / 1000) };
    return compareCursors(cursor, restore) < 0 ? cursor : restore;
  }
}

async function cursorAt({ client }: Ledger, block: number): Promise<Cursor> {
  return { block, time: Number((await getBlock(client, { blockNumber: BigInt(block) })).timestamp) };
}
