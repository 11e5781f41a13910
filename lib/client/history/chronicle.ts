import { uploadBlob } from "@/lib/network/blobs";
import { sameAddress } from "@/lib/network/ens-names";
import { comparePositions } from "@/lib/network/logs";
import { sharedKey, unseal } from "@/lib/protocol/box";
import { encodeDocument, type Signed } from "@/lib/protocol/document";
import type { Envelope } from "@/lib/protocol/envelope";
import { LIMITS } from "@/lib/protocol/limits";
import {
  type Audience,
  type Manifest,
  type ManifestEntry,
  readManifest,
  writeManifest,
} from "@/lib/protocol/manifest";
import type { Root } from "@/lib/protocol/root";
import { toUtf8 } from "@/lib/protocol/text";
import { type Agent, allKeys, authorOf } from "../agent";
import { readBiomeHistory } from "../biomes/history";
import { keysHeld } from "../biomes/keys";
import { lookUp } from "../chain-reader";
import { isOwn } from "../conversations";
import { pinnedBlobs } from "../pinned-blobs";
import { readDestination } from "../send/destination";
import type { Chronicle, Letter } from "../send/letter";
import { noCache } from "../sync/cache";
import type { Message } from "../sync/items";
import { waitAtMost } from "../sync/patience";
import { isAbout } from "./walk";

/** The most plaintext in one link. Base64 adds a third, and a blob is limited to 4 MiB. */
const LINK_BYTES = 2.5 * 1024 * 1024;
/** The longest that a send waits for the sender's previous link to be read. */
const PATIENCE_MS = 3000;

export type Memory = {
  /** The agent's verified messages, as fresh as a short wait allows. `awaited` is a root to wait for. */
  messages(awaited?: Root): Promise<Message[]>;
  /** The newest link that this device has uploaded. Its root is saved only locally. */
  recall(): Promise<Root | undefined>;
  keep(link: Root): Promise<void>;
};

type Sent = { envelope: Envelope; root: Root; text: string };

/**
 * Writes an agent's history chain for one contact or biome and thread. Gaps heal themselves, because each
 * link lists every message that the previous one missed. `after` fixes the previous link and turns that off.
 */
export function chronicleOf(
  agent: Agent,
  letter: Pick<Letter, "to" | "biome" | "links">,
  memory: Memory,
  after?: { link: Root | undefined },
): Chronicle {
  const { network, identity, signer } = agent;
  const subject = { peer: letter.to, biome: Boolean(letter.biome), thread: letter.links.thread || undefined };
  const blob = pinnedBlobs(network.blobs, noCache);

  async function sentSoFar(awaited?: Root): Promise<Message[]> {
    return (await memory.messages(awaited))
      .filter((message) => isOwn(message) && isAbout(subject, message))
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
  }

  async function open(link: Root, sent: Message[]): Promise<Signed<Manifest> | undefined> {
    const peerKeys = [...new Set(sent.flatMap(({ peerKey }) => peerKey ?? []))];
    async function read(): Promise<Signed<Manifest>> {
      const history = letter.biome && (await readBiomeHistory(await lookUp(network), letter.to));
      const biomeKeys = history ? keysHeld(history, identity) : [];
      return readManifest(await blob(link), { keys: allKeys(identity), peerKeys, biomeKeys });
    }
    return waitAtMost(PATIENCE_MS, read()).catch(() => undefined);
  }

  /** How many of `sent` are covered by this link and its predecessors, or `undefined` if that is unknown. */
  function reach(manifest: Signed<Manifest> | undefined, sent: Message[]): number | undefined {
    const listed = new Set(manifest?.document.entries.map(({ rootHash }) => rootHash));
    return sent.findLastIndex(({ pointer }) => listed.has(pointer.root)) + 1 || undefined;
  }

  async function head(): Promise<Root | undefined> {
    const [sent, recalled] = await Promise.all([sentSoFar(), memory.recall()]);
    const named = sent.findLast(({ envelope }) => envelope.history)?.envelope.history;
    if (!recalled || recalled === named) return named;
    const own = await open(recalled, sent);
    // Readers check a link's signer when it is first referenced, so skip a new one with an old signer.
    const isNamed = sent.some(({ envelope }) => envelope.history === recalled);
    if (own && !isNamed && !sameAddress(own.signer, identity.address)) return named;
    const ours = reach(own, sent) ?? sent.length;
    if (!named || ours === sent.length) return recalled;
    return ours >= (reach(await open(named, sent), sent) ?? 0) ? recalled : named;
  }

  async function missedBefore({ envelope: { history }, root }: Sent): Promise<Sent[]> {
    const all = await sentSoFar(root);
    const at = all.findIndex(({ pointer }) => pointer.root === root);
    const sent = at < 0 ? all : all.slice(0, at);
    let listed = 0;
    if (history) {
      // Assume that an unreadable link lists every message before the first one that references it.
      const firstNaming = sent.findIndex(({ envelope }) => envelope.history === history);
      listed = reach(await open(history, sent), sent) ?? (firstNaming < 0 ? sent.length : firstNaming);
    }
    return sent.slice(listed).map(({ envelope, pointer, text }) => ({ envelope, root: pointer.root, text }));
  }

  /** A body is left out unless the link's readers could open the message itself. */
  function entryOf({ envelope, root, text }: Sent, audience: Audience): ManifestEntry {
    const keys =
      "biomeKey" in audience
        ? [audience.biomeKey]
        : allKeys(identity).map((mine) => sharedKey(mine, audience.publicKey));
    const { ts, from, thread } = envelope;
    return {
      ts,
      from,
      rootHash: root,
      thread,
      body: unseal(envelope, keys) === undefined ? undefined : text,
    };
  }

  return {
    head: after ? async () => after.link : head,
    async extend({ envelope, root }, text) {
      const latest = { envelope, root, text };
      const missed = after ? [] : await missedBefore(latest);
      const { audience } = await readDestination(agent, letter);
      const pages = pagesOf([...missed, latest].map((sent) => entryOf(sent, audience)));
      let prev = envelope.history;
      // The user was told to expect one wallet prompt, so a wallet signs only the newest page.
      for (const entries of signer.prompts ? pages.slice(-1) : pages) {
        const link = await writeManifest(authorOf(agent), { kind: "history", entries, prev }, audience);
        prev = await uploadBlob(network.blobs, encodeDocument(link));
      }
      await memory.keep(prev as Root);
      return prev as Root;
    },
  };
}

/** Splits the entries into as few links as possible, filling the newest link first. */
function pagesOf(entries: ManifestEntry[]): ManifestEntry[][] {
  const sizeOf = (entry: ManifestEntry) => toUtf8(JSON.stringify(entry)).length;
  const pages: ManifestEntry[][] = [];
  let room = 0;
  for (const whole of entries.toReversed()) {
    const entry = sizeOf(whole) > LINK_BYTES ? { ...whole, body: undefined } : whole;
    const size = sizeOf(entry);
    if (size > room || pages[0]?.length === LIMITS.manifestEntries) {
      pages.unshift([]);
      room = LINK_BYTES;
    }
    pages[0]?.unshift(entry);
    room -= size;
  }
  return pages;
}
