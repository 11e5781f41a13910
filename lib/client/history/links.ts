import type { Address } from "viem";
import { explain } from "@/lib/network/errors";
import { comparePositions, type Position } from "@/lib/network/logs";
import { endOfBlock } from "@/lib/network/record-history";
import type { KeyPair } from "@/lib/protocol/box";
import { type Manifest, type ManifestEntry, type ManifestKeys, readManifest } from "@/lib/protocol/manifest";
import { Refusal } from "@/lib/protocol/refusal";
import type { Root } from "@/lib/protocol/root";
import type { Lookups } from "../lookups";
import { remember } from "../remember";
import type { Message } from "../sync/items";

/** What one agent brings to a walk. */
export type Reader = {
  lookups: Lookups;
  /** Its verified messages and posts. */
  messages: Message[];
  keys: KeyPair[];
  biomeKeys: Uint8Array[];
};

export type CheckedEntry = ManifestEntry & {
  /**
   * `matches`: the reader has that message, and it agrees. `differs`: it does not, and the entry's fields are
   * the message's own. `claimed`: the reader does not have the message, so there is only the creator's word.
   */
  check: "matches" | "differs" | "claimed";
  /** What the link says in place of the message's text. */
  claim?: string;
};

export type VerifiedLink = Omit<Manifest, "v" | "sig" | "entries"> & {
  state: "verified";
  root: Root;
  signer: Address;
  /** False where the creator's past records could not be read, so today's were used. */
  confirmed: boolean;
  entries: CheckedEntry[];
};

/** `sealed` is for someone else, which is no fault. `missing` could not be had or checked, and may be later. */
export type Link = VerifiedLink | { state: "refused" | "sealed" | "missing"; root: Root; detail: string };

/** Opens and verifies manifests for one reader, each once. */
export class LinkReader {
  readonly byRoot = new Map<Root, Message>();
  /** The first message whose envelope names a manifest. */
  readonly naming = new Map<Root, Message>();
  readonly #lookups: Lookups;
  readonly #keys: ManifestKeys;
  readonly #links = new Map<Root, Promise<Link>>();

  constructor({ lookups, messages, keys, biomeKeys }: Reader) {
    this.#lookups = lookups;
    const peerKeys = [...new Set(messages.flatMap(({ peerKey }) => peerKey ?? []))];
    this.#keys = { keys, peerKeys, biomeKeys };
    for (const message of messages.toSorted((a, b) => comparePositions(b.pointer, a.pointer))) {
      this.byRoot.set(message.pointer.root, message);
      for (const root of [message.envelope.history, message.envelope.context])
        if (root) this.naming.set(root, message);
    }
  }

  /** A manifest is judged where an envelope first names it, and one that none names as of `otherwise`. */
  read(root: Root, otherwise: Position = endOfBlock(this.#lookups.head)): Promise<Link> {
    return remember(this.#links, root, () =>
      this.#verify(root, this.naming.get(root)?.pointer ?? otherwise).catch((error: unknown): Link => {
        const refused = error instanceof Refusal && (error.reason === "decryption" ? "sealed" : "refused");
        return { state: refused || "missing", root, detail: explain(error) };
      }),
    );
  }

  async #verify(root: Root, position: Position): Promise<Link> {
    const { document, signer } = await readManifest(await this.#lookups.blob(root), this.#keys);
    const { kind, createdBy, createdAt, prev } = document;
    const confirmed = await this.#lookups.checkSigner(signer, createdBy, position);
    const entries = document.entries.map((entry) => checkEntry(entry, this.byRoot.get(entry.rootHash)));
    return { state: "verified", root, kind, createdBy, createdAt, prev, signer, confirmed, entries };
  }
}

function checkEntry(entry: ManifestEntry, message: Message | undefined): CheckedEntry {
  if (!message) return { ...entry, check: "claimed" };
  const { from, thread } = message.envelope;
  // Other writers stamp an entry by their clock, a moment after its envelope, so the time is not compared.
  if (entry.from === from && (entry.body ?? message.text) === message.text)
    return { ...entry, body: message.text, check: "matches" };
  return { ...entry, from, thread, body: message.text, check: "differs", claim: entry.body };
}
