import type { Address } from "viem";
import { endOfBlock } from "@/lib/network/ens/history/record-history";
import { formatError } from "@/lib/network/errors";
import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";
import type { SignedDocument } from "@/lib/protocol/document";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import {
  type Manifest,
  type ManifestEntry,
  type ManifestKeys,
  parseSignedManifest,
} from "@/lib/protocol/manifest";
import type { Root } from "@/lib/protocol/root";
import type { PinnedReader } from "../chain/pinned-reader";
import { getOrCreate } from "../store/get-or-create";
import type { HistoryReadContext } from "../sync/inbox";
import type { InboxMessage } from "../sync/items";

export type CheckedHistoryEntry = ManifestEntry & {
  /**
   * `matches`: the reader has the message, and the entry agrees with it. `differs`: the entry misquotes it,
   * so these fields come from the real message. `claimed`: the reader lacks the message, so it is unverified.
   */
  check: "matches" | "differs" | "claimed";
  /** The text that the link claims, when it differs from the real message. */
  claim?: string;
};

export type VerifiedHistoryLink = Omit<Manifest, "v" | "sig" | "entries"> & {
  state: "verified";
  root: Root;
  signer: Address;
  /** False if the creator's past records could not be read, so its current records were used. */
  confirmed: boolean;
  entries: CheckedHistoryEntry[];
};

/** `sealed`: encrypted for someone else, which is not an error. `missing`: unavailable, maybe only now. */
export type HistoryLink =
  VerifiedHistoryLink | { state: "refused" | "sealed" | "missing"; root: Root; detail: string };

/** The keys for a biome, or for direct messages. */
type ScopedKeys = [biome: string | undefined, keys: ManifestKeys];

/** Caps one walk's downloads, because a contact can make a history chain of any length. */
const MAX_WALK_BYTES = 256 * 2 ** 20;

/** Decrypts and verifies manifests for one agent, and caches each result. */
export class HistoryLinkReader {
  readonly byRoot = new Map<Root, InboxMessage>();
  /** By manifest root, the earliest message whose envelope references that manifest. */
  readonly referencedBy = new Map<Root, InboxMessage>();
  readonly #reader: PinnedReader;
  readonly #keys: ScopedKeys[];
  readonly #links = new Map<Root, Promise<HistoryLink>>();
  #bytes = 0;

  constructor({ reader, messages, keys, biomeKeys }: HistoryReadContext) {
    this.#reader = reader;
    const contactKeys = [...new Set(messages.flatMap(({ peerKey }) => peerKey ?? []))];
    this.#keys = [
      [undefined, { keys, contactKeys }],
      ...[...biomeKeys].map(([name, keyList]): ScopedKeys => [name, { biomeKeys: keyList }]),
    ];
    for (const message of messages.toSorted((a, b) => comparePositions(b.pointer, a.pointer))) {
      this.byRoot.set(message.pointer.root, message);
      for (const root of [message.envelope.history, message.envelope.context])
        if (root) this.referencedBy.set(root, message);
    }
  }

  /** Checks the signer as of the first envelope that references `root`, or else as of `fallbackPosition`. */
  read(root: Root, fallbackPosition: ChainPosition = endOfBlock(this.#reader.head)): Promise<HistoryLink> {
    const position = this.referencedBy.get(root)?.pointer ?? fallbackPosition;
    function toBreak(error: unknown): HistoryLink {
      const state = error instanceof InvalidDocumentError ? "refused" : "missing";
      return { state: isSealed(error) ? "sealed" : state, root, detail: formatError(error) };
    }
    return getOrCreate(this.#links, root, () => this.#verify(root, position).catch(toBreak));
  }

  async #verify(root: Root, position: ChainPosition): Promise<HistoryLink> {
    if (this.#bytes > MAX_WALK_BYTES) throw new Error("The walk has reached its limit of 256 MiB.");
    const blob = await this.#reader.blob(root);
    this.#bytes += blob.length;
    const { document, signer, biome } = await this.#open(blob);
    const { kind, createdBy, createdAt, prev } = document;
    const confirmed = await this.#reader.checkSigner(signer, createdBy, position);
    const isShared = (message: InboxMessage) =>
      createdBy === message.reader ||
      (message.biome === biome && (biome !== undefined || message.peer === createdBy));
    const entries = document.entries.map((entry) =>
      checkEntry(entry, this.byRoot.get(entry.rootHash), isShared),
    );
    return { state: "verified", root, kind, createdBy, createdAt, prev, signer, confirmed, entries };
  }

  async #open(blob: Uint8Array): Promise<SignedDocument<Manifest> & { biome: string | undefined }> {
    let refusal: unknown;
    for (const [biome, keys] of this.#keys) {
      try {
        return { ...(await parseSignedManifest(blob, keys)), biome };
      } catch (error) {
        if (!isSealed(error)) throw error;
        refusal = error;
      }
    }
    throw refusal;
  }
}

const isSealed = (error: unknown): boolean =>
  error instanceof InvalidDocumentError && error.reason === "decryption";

/**
 * Roots are public, so anyone can list any message. Its text is filled in only if the manifest's creator took
 * part in that conversation. Otherwise a contact could get the reader's other messages quoted back.
 */
function checkEntry(
  entry: ManifestEntry,
  message: InboxMessage | undefined,
  isShared: (message: InboxMessage) => boolean,
): CheckedHistoryEntry {
  const body = message && (isShared(message) || entry.body === message.text) ? message.text : undefined;
  if (!message || (body ?? entry.body) === undefined) return { ...entry, check: "claimed" };
  const { ts, from, thread } = message.envelope;
  const real = { rootHash: entry.rootHash, ts, from, thread, body };
  const agrees = entry.from === from && (entry.body ?? message.text) === message.text;
  return agrees ? { ...real, check: "matches" } : { ...real, check: "differs", claim: entry.body };
}
