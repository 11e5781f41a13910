import type { Address } from "viem";
import { type Pointer, pointerId } from "@/lib/network/inbox";
import type { Envelope } from "@/lib/protocol/envelope";
import { Refusal, type RefusalReason } from "@/lib/protocol/refusal";
import { remember } from "../remember";
import type { Entry, Proof } from "./entry";
import type { Source } from "./source";

/** The agent that is reading, and the biome that it reads. `biome` is missing for its own inbox. */
type Place = { reader: string; biome?: string };

type Located = Place & {
  /** Unique among all of a user's agents. */
  id: string;
  pointer: Pointer;
};

/** A message that has passed every check. */
export type Message = Located & {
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
export type RefusedItem = Located & { state: "refused"; reason: RefusalReason; detail: string };
export type PendingItem = Located & { state: "pending"; detail: string; attempts: number };

/** One inbox pointer as an agent sees it: decrypted, refused, or not yet verified. */
export type Item = Message | RefusedItem | PendingItem;

export const isMessage = (item: Item): item is Message => item.state === "verified";

/** Throws `InvalidDocumentError` if decryption fails. Returns `undefined` if it is for another reader. */
export type Open = (proof: Proof) => Pick<Message, "text" | "peer" | "peerKey"> | undefined;

/** Decrypts entries into items for one agent. Results are memoised, so each entry is decrypted once. */
export function itemReader(place: Place, open: Open): (entries: readonly Entry[]) => Item[] {
  const opened = new WeakMap<Entry, Item[]>();
  const repeats = new WeakMap<Message, RefusedItem>();
  const read = new WeakMap<readonly Entry[], Item[]>();

  function withoutRepeats(items: Item[]): Item[] {
    // Only a message that passed every check counts as seen, so a forgery cannot hide the real one.
    const seen = new Set<string>();
    return items.map((item) => {
      if (!isMessage(item)) return item;
      const key = `${item.envelope.from} ${item.envelope.nonce}`;
      if (seen.size < seen.add(key).size) return item;
      const detail = "It repeats an earlier message.";
      const { id, pointer } = item;
      return remember(repeats, item, () => ({
        ...place,
        id,
        pointer,
        state: "refused",
        reason: "duplicate",
        detail,
      }));
    });
  }

  return (entries) =>
    remember(read, entries, () =>
      withoutRepeats(entries.flatMap((entry) => remember(opened, entry, () => itemsOf(entry, place, open)))),
    );
}

function itemsOf({ pointer, verdict }: Entry, place: Place, open: Open): Item[] {
  const located = { ...place, id: `${place.reader}/${place.biome ?? ""}/${pointerId(pointer)}`, pointer };
  if (verdict.state === "unrelated" || verdict.state === "orphaned") return [];
  if (verdict.state !== "verified") return [{ ...located, ...verdict }];
  try {
    const content = open(verdict);
    const { envelope, signer, confirmed } = verdict;
    return content ? [{ ...located, state: "verified", envelope, signer, confirmed, ...content }] : [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [{ ...located, state: "refused", reason: error.reason, detail: error.message }];
  }
}

export type Reading = { source: Source; read: ReturnType<typeof itemReader> };
