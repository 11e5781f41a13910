import type { Address } from "viem";
import { type InboxPointer, pointerId } from "@/lib/network/inbox/pointers";
import type { Envelope } from "@/lib/protocol/envelope";
import { InvalidDocumentError, type RefusalReason } from "@/lib/protocol/invalid-document-error";
import type { PolicyChannel } from "@/lib/protocol/permissions";
import type { CacheEntry, VerifiedEnvelope } from "../cache/entry";
import { getOrCreate } from "../store/get-or-create";
import type { InboxSource } from "./source";

/** The agent that is reading, and the biome that it reads. `biome` is missing for its own inbox. */
type Viewpoint = { reader: string; biome?: string };

type ItemBase = Viewpoint & {
  /** Unique among all of a user's agents. */
  id: string;
  pointer: InboxPointer;
};

/** A message that has passed every check. */
export type InboxMessage = ItemBase & {
  state: "verified";
  envelope: Envelope;
  text: string;
  /** The contact's name, or the biome's. */
  peer: string;
  /** The contact's public key that the message is sealed with. */
  peerKey?: string;
  signer: Address;
  confirmed: boolean;
};
export type RefusedItem = ItemBase & { state: "refused"; reason: RefusalReason; detail: string };
export type PendingItem = ItemBase & { state: "pending"; detail: string; attempts: number };

/** One inbox pointer as an agent sees it: decrypted, refused, or not yet verified. */
export type InboxItem = InboxMessage | RefusedItem | PendingItem;

export const isMessage = (item: InboxItem): item is InboxMessage => item.state === "verified";

/** Throws `InvalidDocumentError` if decryption fails. Returns `undefined` if it is for another reader. */
export type OpenEnvelope = (
  verified: VerifiedEnvelope,
) => Pick<InboxMessage, "text" | "peer" | "peerKey"> | undefined;

/** Decrypts entries into items for one agent. Results are memoised, so each entry is decrypted once. */
export function createItemReader(
  viewpoint: Viewpoint,
  open: OpenEnvelope,
): (entries: readonly CacheEntry[]) => InboxItem[] {
  const opened = new WeakMap<CacheEntry, InboxItem[]>();
  const duplicates = new WeakMap<InboxMessage, RefusedItem>();
  const read = new WeakMap<readonly CacheEntry[], InboxItem[]>();

  function refuseDuplicates(items: InboxItem[]): InboxItem[] {
    // Only a message that passed every check counts as seen, so a forgery cannot hide the real one.
    const seen = new Set<string>();
    return items.map((item) => {
      if (!isMessage(item)) return item;
      const key = `${item.envelope.from} ${item.envelope.nonce}`;
      if (seen.size < seen.add(key).size) return item;
      const refusal = {
        state: "refused",
        reason: "duplicate",
        detail: "It repeats an earlier message.",
      } as const;
      const { id, pointer } = item;
      return getOrCreate(duplicates, item, () => ({ ...viewpoint, id, pointer, ...refusal }));
    });
  }

  return (entries) =>
    getOrCreate(read, entries, () =>
      refuseDuplicates(
        entries.flatMap((entry) => getOrCreate(opened, entry, () => toItems(entry, viewpoint, open))),
      ),
    );
}

function toItems({ pointer, verdict }: CacheEntry, viewpoint: Viewpoint, open: OpenEnvelope): InboxItem[] {
  const id = `${viewpoint.reader}/${viewpoint.biome ?? ""}/${pointerId(pointer)}`;
  const base = { ...viewpoint, id, pointer };
  if (verdict.state === "unrelated" || verdict.state === "orphaned") return [];
  if (verdict.state !== "verified") return [{ ...base, ...verdict }];
  try {
    const content = open(verdict);
    const { envelope, signer, confirmed } = verdict;
    return content ? [{ ...base, state: "verified", envelope, signer, confirmed, ...content }] : [];
  } catch (error) {
    if (!(error instanceof InvalidDocumentError)) throw error;
    return [{ ...base, state: "refused", reason: error.reason, detail: error.message }];
  }
}

export type SourceReader = { source: InboxSource; read: ReturnType<typeof createItemReader> };

export const toPolicyChannel = (peer: string, biome: boolean | undefined): PolicyChannel =>
  biome ? { kind: "biome", name: peer } : { kind: "public", peer };

/** After this many attempts, a pending item's retries are far enough apart for a slow poll. */
const EARLY_ATTEMPTS = 6;

/** Whether a sync may soon settle the item, although no new block comes. Its blob may still be on its way. */
export const isDueSoon = (item: InboxItem): boolean =>
  item.state === "pending" && item.attempts < EARLY_ATTEMPTS;
