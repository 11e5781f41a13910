import type { Address } from "viem";
import { explain } from "@/lib/network/errors";
import { comparePositions, type Position } from "@/lib/network/logs";
import { endOfBlock } from "@/lib/network/record-history";
import type { KeyPair } from "@/lib/protocol/box";
import type { Signed } from "@/lib/protocol/document";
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
  /** By biome. */
  biomeKeys: Map<string, Uint8Array[]>;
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

/** The keys for a biome, or for direct messages. */
type KeysFor = [biome: string | undefined, keys: ManifestKeys];

/** A peer can make a chain as long as it likes. */
const MOST_BYTES = 256 * 2 ** 20;

/** Opens and verifies manifests for one reader, each once. */
export class LinkReader {
  readonly byRoot = new Map<Root, Message>();
  /** The first message whose envelope names a manifest. */
  readonly naming = new Map<Root, Message>();
  readonly #lookups: Lookups;
  readonly #keys: KeysFor[];
  readonly #links = new Map<Root, Promise<Link>>();
  #bytes = 0;

  constructor({ lookups, messages, keys, biomeKeys }: Reader) {
    this.#lookups = lookups;
    const peerKeys = [...new Set(messages.flatMap(({ peerKey }) => peerKey ?? []))];
    this.#keys = [
      [undefined, { keys, peerKeys }],
      ...[...biomeKeys].map(([name, held]): KeysFor => [name, { biomeKeys: held }]),
    ];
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
        const state = isSealed(error) ? "sealed" : error instanceof Refusal ? "refused" : "missing";
        return { state, root, detail: explain(error) };
      }),
    );
  }

  async #verify(root: Root, position: Position): Promise<Link> {
    if (this.#bytes > MOST_BYTES) throw new Error("The walk has reached its limit of 256 MiB.");
    const blob = await this.#lookups.blob(root);
    this.#bytes += blob.length;
    const { document, signer, biome } = await this.#open(blob);
    const { kind, createdBy, createdAt, prev } = document;
    const confirmed = await this.#lookups.checkSigner(signer, createdBy, position);
    const isShared = (message: Message) =>
      createdBy === message.reader ||
      (message.biome === biome && (biome !== undefined || message.peer === createdBy));
    const entries = document.entries.map((entry) =>
      checkEntry(entry, this.byRoot.get(entry.rootHash), isShared),
    );
    return { state: "verified", root, kind, createdBy, createdAt, prev, signer, confirmed, entries };
  }

  async #open(blob: Uint8Array): Promise<Signed<Manifest> & { biome: string | undefined }> {
    let refusal: unknown;
    for (const [biome, keys] of this.#keys) {
      try {
        return { ...(await readManifest(blob, keys)), biome };
      } catch (error) {
        if (!isSealed(error)) throw error;
        refusal = error;
      }
    }
    throw refusal;
  }
}

const isSealed = (error: unknown): boolean => error instanceof Refusal && error.reason === "decryption";

/**
 * Roots are public, so anyone can list any message. Its text is filled in only where the manifest's creator has
 * a share in that conversation, or a peer could have the reader's other messages quoted back to it.
 */
function checkEntry(
  entry: ManifestEntry,
  message: Message | undefined,
  isShared: (message: Message) => boolean,
): CheckedEntry {
  const body = message && (isShared(message) || entry.body === message.text) ? message.text : undefined;
  if (!message || (body ?? entry.body) === undefined) return { ...entry, check: "claimed" };
  const { ts, from, thread } = message.envelope;
  const real = { rootHash: entry.rootHash, ts, from, thread, body };
  const agrees = entry.from === from && (entry.body ?? message.text) === message.text;
  return agrees ? { ...real, check: "matches" } : { ...real, check: "differs", claim: entry.body };
}
