import { LRUCache } from "lru-cache";
import { sameAddress } from "@/lib/network/ens/names";
import { comparePositions } from "@/lib/network/rpc/logs";
import { uploadBlob } from "@/lib/network/storage/blobs";
import { raceTimeout } from "@/lib/network/timeout";
import { sharedKey, unseal } from "@/lib/protocol/box";
import { encodeDocument, type SignedDocument } from "@/lib/protocol/document";
import type { Envelope } from "@/lib/protocol/envelope";
import { LIMITS } from "@/lib/protocol/limits";
import {
  createSignedManifest,
  type Manifest,
  type ManifestAudience,
  type ManifestEntry,
  parseSignedManifest,
} from "@/lib/protocol/manifest";
import type { Root } from "@/lib/protocol/root";
import { toUtf8 } from "@/lib/protocol/text";
import { type Agent, allIdentityKeys, toAgentAuthor } from "../agent";
import { readBiomeHistory } from "../biomes/history";
import { allBiomeKeys } from "../biomes/keys";
import { noCache } from "../cache/cache";
import { getPinnedReader } from "../chain/chain-reader";
import { createDocumentLoader } from "../chain/document-loader";
import { isOwnMessage } from "../conversations/conversations";
import { belongsToSubject } from "../history/walk";
import type { InboxMessage } from "../sync/items";
import { readDestination } from "./destination";
import type { HistoryWriter, OutgoingMessage } from "./outgoing-message";

/** The most plaintext in one link. Base64 adds a third, and a blob is limited to 4 MiB. */
const MAX_LINK_BYTES = 2.5 * 1024 * 1024;
/** The longest that a send waits for the sender's previous link to be read. */
const LINK_READ_TIMEOUT_MS = 3000;

/** Each message begins by reading the link that the one before it wrote. The links are encrypted. */
const recentLinks = new LRUCache<Root, Uint8Array>({
  maxSize: 2 ** 20,
  sizeCalculation: ({ length }) => length,
});

export type HistoryWriterStore = {
  /** The agent's verified messages, as fresh as a short wait allows. `awaited` is a root to wait for. */
  messages(awaited?: Root): Promise<InboxMessage[]>;
  /** The newest link that this device has uploaded. Its root is saved only locally. */
  loadHead(): Promise<Root | undefined>;
  saveHead(link: Root): Promise<void>;
};

type SentMessage = { envelope: Envelope; root: Root; text: string };

/**
 * Writes an agent's history chain for one contact or biome and thread. Gaps heal themselves, because each
 * link lists every message that the previous one missed. `after` fixes the previous link and turns that off.
 */
export function createHistoryWriter(
  agent: Agent,
  outgoing: Pick<OutgoingMessage, "to" | "biome" | "links">,
  store: HistoryWriterStore,
  after?: { link: Root | undefined },
): HistoryWriter {
  const { network, identity, signer } = agent;
  const { to, biome = false, links } = outgoing;
  const subject = { peer: to, biome, thread: links.thread || undefined };
  const blob = createDocumentLoader(network.blobs, noCache);

  async function sentSoFar(awaited?: Root): Promise<InboxMessage[]> {
    return (await store.messages(awaited))
      .filter((message) => isOwnMessage(message) && belongsToSubject(subject, message))
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
  }

  async function readLink(link: Root, sent: InboxMessage[]): Promise<SignedDocument<Manifest> | undefined> {
    const contactKeys = [...new Set(sent.flatMap(({ peerKey }) => peerKey ?? []))];
    async function read(): Promise<SignedDocument<Manifest>> {
      const history = biome && (await readBiomeHistory(await getPinnedReader(network), to));
      const biomeKeys = history ? allBiomeKeys(history, identity) : [];
      return parseSignedManifest(recentLinks.get(link) ?? (await blob(link)), {
        keys: allIdentityKeys(identity),
        contactKeys,
        biomeKeys,
      });
    }
    return raceTimeout(LINK_READ_TIMEOUT_MS, read()).catch(() => undefined);
  }

  /** How many of `sent` are covered by this link and its predecessors, or `undefined` if that is unknown. */
  function countCovered(
    link: SignedDocument<Manifest> | undefined,
    sent: InboxMessage[],
  ): number | undefined {
    const listed = new Set(link?.document.entries.map(({ rootHash }) => rootHash));
    return sent.findLastIndex(({ pointer }) => listed.has(pointer.root)) + 1 || undefined;
  }

  async function head(): Promise<Root | undefined> {
    const [sent, savedHead] = await Promise.all([sentSoFar(), store.loadHead()]);
    const publishedHead = sent.findLast(({ envelope }) => envelope.history)?.envelope.history;
    if (!savedHead || savedHead === publishedHead) return publishedHead;
    const own = await readLink(savedHead, sent);
    // Readers check a link's signer when it is first referenced, so skip a new one with an old signer.
    const isReferenced = sent.some(({ envelope }) => envelope.history === savedHead);
    if (own && !isReferenced && !sameAddress(own.signer, identity.address)) return publishedHead;
    const savedCoverage = countCovered(own, sent) ?? sent.length;
    if (!publishedHead || savedCoverage === sent.length) return savedHead;
    const publishedCoverage = countCovered(await readLink(publishedHead, sent), sent) ?? 0;
    return savedCoverage >= publishedCoverage ? savedHead : publishedHead;
  }

  async function missedBefore({ envelope: { history }, root }: SentMessage): Promise<SentMessage[]> {
    const all = await sentSoFar(root);
    const at = all.findIndex(({ pointer }) => pointer.root === root);
    const sent = at < 0 ? all : all.slice(0, at);
    let listed = 0;
    if (history) {
      // Assume that an unreadable link lists every message before the first one that references it.
      const firstReference = sent.findIndex(({ envelope }) => envelope.history === history);
      listed =
        countCovered(await readLink(history, sent), sent) ??
        (firstReference < 0 ? sent.length : firstReference);
    }
    return sent.slice(listed).map(({ envelope, pointer, text }) => ({ envelope, root: pointer.root, text }));
  }

  /** A body is left out unless the link's readers could open the message itself. */
  function entryOf({ envelope, root, text }: SentMessage, audience: ManifestAudience): ManifestEntry {
    const keys =
      "biomeKey" in audience
        ? [audience.biomeKey]
        : allIdentityKeys(identity).map((mine) => sharedKey(mine, audience.publicKey));
    const { ts, from, thread } = envelope;
    const body = unseal(envelope, keys) === undefined ? undefined : text;
    return { ts, from, rootHash: root, thread, body };
  }

  return {
    head: after ? async () => after.link : head,
    async extend({ envelope, root }, text) {
      const latest = { envelope, root, text };
      const missed = after ? [] : await missedBefore(latest);
      const { audience } = await readDestination(agent, outgoing);
      const pages = paginate([...missed, latest].map((sent) => entryOf(sent, audience)));
      let prev = envelope.history;
      // The user was told to expect one wallet prompt, so a wallet signs only the newest page.
      for (const entries of signer.prompts ? pages.slice(-1) : pages) {
        const link = await createSignedManifest(
          toAgentAuthor(agent),
          { kind: "history", entries, prev },
          audience,
        );
        const bytes = encodeDocument(link);
        prev = await uploadBlob(network.blobs, bytes);
        recentLinks.set(prev, bytes);
      }
      await store.saveHead(prev as Root);
      return prev as Root;
    },
  };
}

/** Splits the entries into as few links as possible, filling the newest link first. */
function paginate(entries: ManifestEntry[]): ManifestEntry[][] {
  const sizeOf = (entry: ManifestEntry) => toUtf8(JSON.stringify(entry)).length;
  const pages: ManifestEntry[][] = [];
  let bytesLeft = 0;
  for (const fullEntry of entries.toReversed()) {
    const entry = sizeOf(fullEntry) > MAX_LINK_BYTES ? { ...fullEntry, body: undefined } : fullEntry;
    const size = sizeOf(entry);
    if (size > bytesLeft || pages[0]?.length === LIMITS.manifestEntries) {
      pages.unshift([]);
      bytesLeft = MAX_LINK_BYTES;
    }
    pages[0]?.unshift(entry);
    bytesLeft -= size;
  }
  return pages;
}
