import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";
import type { Root } from "@/lib/protocol/root";
import type { HistoryReadContext } from "../sync/inbox";
import type { InboxMessage } from "../sync/items";
import { toManifestEntry } from "./context";
import { type CheckedHistoryEntry, type HistoryLink, HistoryLinkReader } from "./links";

/** The conversation that a history chain covers. A sender has one chain per contact or biome and thread. */
export type HistorySubject = { peer: string; biome: boolean; thread?: string };

/** An unbroken run of history links, newest first, each followed by its `prev`. */
export type HistorySegment = {
  /** The chain's author, if known. */
  sender?: string;
  links: HistoryLink[];
  /** Where the chain forked: the link, in an earlier segment, that is the `prev` of this one's oldest. */
  forksFrom?: Root;
};

export type HistoryTranscriptEntry = CheckedHistoryEntry & {
  /** In the inbox, but not listed by any verified link. This is normal for each sender's newest message. */
  unlisted?: boolean;
};

export type WalkResult = {
  subject?: HistorySubject;
  /** The requested link, or the link nearest to the requested message. */
  start?: Root;
  /** The requested message, if the walk began at one. */
  message?: Root;
  segments: HistorySegment[];
  /** Each message once, oldest first. */
  transcript: HistoryTranscriptEntry[];
};

const subjectOf = ({ peer, biome, envelope }: InboxMessage): HistorySubject => ({
  peer,
  biome: biome !== undefined,
  thread: envelope.thread || undefined,
});

export function belongsToSubject(subject: HistorySubject | undefined, message: InboxMessage): boolean {
  const { peer, biome, thread } = subjectOf(message);
  return subject?.peer === peer && subject.biome === biome && subject.thread === thread;
}

/**
 * Follows a history chain back from a link or a message, to its start or to an unverifiable link. `merge`
 * adds every link that the conversation references: other senders' chains, forks, and links beyond a gap.
 */
export async function walkHistory(
  reader: HistoryReadContext,
  root: Root,
  { merge = false } = {},
): Promise<WalkResult> {
  const links = new HistoryLinkReader(reader);
  const message = links.byRoot.get(root);
  const first = message ? undefined : await links.read(root);
  const anchor = message ?? anchorOf(links, root, first);
  const subject = anchor && subjectOf(anchor);
  const isContext = first?.state === "verified" && first.kind === "context";
  if (first && (isContext || anchor?.envelope.context === root)) {
    const segments = [{ sender: senderOf(first, links), links: [first] }];
    return { subject, start: root, segments, transcript: transcriptOf(segments, links, []) };
  }
  const messages = reader.messages
    .filter((each) => belongsToSubject(subject, each))
    .sort((a, b) => comparePositions(b.pointer, a.pointer));
  const own = messages.filter(({ envelope }) => envelope.from === anchor?.envelope.from);
  const referenced = (merge ? messages : own).flatMap(({ envelope }) => envelope.history ?? []);
  // Prefetch in parallel: a link reveals only one more root, but the envelopes reference nearly all of them.
  for (const link of referenced) void links.read(link);

  // The link that lists a message is referenced by the same sender's next message.
  const start = message
    ? (own[own.indexOf(message) - 1]?.envelope.history ?? message.envelope.history)
    : root;
  const seen = new Set<Root>();
  const segments: HistorySegment[] = [];
  for (const head of [...(merge ? referenced : []), ...(start ? [start] : [])]) {
    if (seen.has(head)) continue;
    const segment = await followChain(links, head, seen);
    const continued = segments.find((other) => other.links[0]?.root === segment.forksFrom);
    if (continued) continued.links = [...segment.links, ...continued.links];
    else segments.push(segment);
  }
  const unlisted = merge ? messages : [];
  const transcript = transcriptOf(segments, links, message ? [message, ...unlisted] : unlisted);
  return { subject, start, message: message?.pointer.root, segments, transcript };
}

/** Finds a message that identifies which conversation a link belongs to. */
function anchorOf(
  { referencedBy, byRoot }: HistoryLinkReader,
  root: Root,
  link: HistoryLink | undefined,
): InboxMessage | undefined {
  const listed = link?.state === "verified" ? link.entries : [];
  const quoted = listed.filter(({ body }) => body !== undefined);
  return referencedBy.get(root) ?? quoted.map(({ rootHash }) => byRoot.get(rootHash)).findLast(Boolean);
}

async function followChain(reader: HistoryLinkReader, head: Root, seen: Set<Root>): Promise<HistorySegment> {
  const links: HistoryLink[] = [];
  let root: Root | undefined = head;
  let position: ChainPosition | undefined;
  while (root && !seen.has(root)) {
    seen.add(root);
    const link: HistoryLink = await reader.read(root, position);
    links.push(link);
    position = reader.referencedBy.get(root)?.pointer ?? position;
    root = link.state === "verified" && link.kind === "history" ? link.prev : undefined;
  }
  return { sender: links[0] && senderOf(links[0], reader), links, forksFrom: root };
}

const senderOf = (link: HistoryLink, { referencedBy }: HistoryLinkReader): string | undefined =>
  link.state === "verified" ? link.createdBy : referencedBy.get(link.root)?.envelope.from;

function transcriptOf(
  segments: HistorySegment[],
  { byRoot }: HistoryLinkReader,
  messages: InboxMessage[],
): HistoryTranscriptEntry[] {
  const entries = new Map<string, HistoryTranscriptEntry>();
  for (const link of segments.flatMap(({ links }) => links)) {
    for (const entry of link.state === "verified" ? link.entries : []) {
      // Two claims about one unknown message are both shown, unless they are the same claim.
      const key = entry.check === "claimed" ? `${entry.ts} ${entry.from} ${entry.rootHash}` : entry.rootHash;
      if (entries.get(key)?.check !== "differs") entries.set(key, entry);
    }
  }
  for (const message of messages) {
    const own = toManifestEntry(message);
    const listed = entries.get(own.rootHash);
    if (listed) entries.set(own.rootHash, { ...listed, body: own.body });
    else entries.set(own.rootHash, { ...own, check: "matches", unlisted: true });
  }
  const last = { block: Number.MAX_SAFE_INTEGER, index: 0 };
  const positionOf = ({ rootHash }: HistoryTranscriptEntry) => byRoot.get(rootHash)?.pointer ?? last;
  // A question and its answer often share a timestamp, so ties are broken by chain position.
  return [...entries.values()].sort(
    (a, b) =>
      a.ts - b.ts ||
      comparePositions(positionOf(a), positionOf(b)) ||
      a.from.localeCompare(b.from, "en") ||
      a.rootHash.localeCompare(b.rootHash, "en"),
  );
}

export const findHistoryBreaks = ({ segments }: WalkResult): Exclude<HistoryLink, { state: "verified" }>[] =>
  segments.flatMap(({ links }) => links.filter((link) => link.state !== "verified"));
