import { comparePositions, type Position } from "@/lib/network/logs";
import type { Root } from "@/lib/protocol/root";
import type { Message } from "../sync/items";
import { entryOfMessage } from "./context";
import { type CheckedEntry, type Link, LinkReader, type Reader } from "./links";

/** The conversation that a history chain covers. A sender has one chain per contact or biome and thread. */
export type Subject = { peer: string; biome: boolean; thread?: string };

/** An unbroken run of history links, newest first, each followed by its `prev`. */
export type Strand = {
  /** The chain's author, if known. */
  sender?: string;
  links: Link[];
  /** Where the chain forked: the link, in an earlier segment, that is the `prev` of this one's oldest. */
  joins?: Root;
};

export type TranscriptEntry = CheckedEntry & {
  /** In the inbox, but not listed by any verified link. This is normal for each sender's newest message. */
  unlisted?: boolean;
};

export type Walk = {
  subject?: Subject;
  /** The requested link, or the link nearest to the requested message. */
  start?: Root;
  /** The requested message, if the walk began at one. */
  message?: Root;
  strands: Strand[];
  /** Each message once, oldest first. */
  transcript: TranscriptEntry[];
};

const subjectOf = ({ peer, biome, envelope }: Message): Subject => ({
  peer,
  biome: biome !== undefined,
  thread: envelope.thread || undefined,
});

export const isAbout = (subject: Subject | undefined, { peer, biome, envelope }: Message): boolean =>
  subject?.peer === peer &&
  subject.biome === (biome !== undefined) &&
  subject.thread === (envelope.thread || undefined);

/**
 * Follows a history chain back from a link or a message, to its start or to an unverifiable link. `merge`
 * adds every link that the conversation references: other senders' chains, forks, and links beyond a gap.
 */
export async function walk(reader: Reader, root: Root, { merge = false } = {}): Promise<Walk> {
  const links = new LinkReader(reader);
  const message = links.byRoot.get(root);
  const first = message ? undefined : await links.read(root);
  const anchor = message ?? anchorOf(links, root, first);
  const subject = anchor && subjectOf(anchor);
  if (
    first &&
    (anchor?.envelope.context === root || (first.state === "verified" && first.kind === "context"))
  ) {
    const strands = [{ sender: senderOf(first, links), links: [first] }];
    return { subject, start: root, strands, transcript: transcriptOf(strands, links, []) };
  }
  const messages = reader.messages
    .filter((each) => isAbout(subject, each))
    .sort((a, b) => comparePositions(b.pointer, a.pointer));
  const own = messages.filter(({ envelope }) => envelope.from === anchor?.envelope.from);
  const named = (merge ? messages : own).flatMap(({ envelope }) => envelope.history ?? []);
  // Prefetch in parallel: a link reveals only one more root, but the envelopes reference nearly all of them.
  for (const link of named) void links.read(link);

  // The link that lists a message is referenced by the same sender's next message.
  const start = message
    ? (own[own.indexOf(message) - 1]?.envelope.history ?? message.envelope.history)
    : root;
  const seen = new Set<Root>();
  const strands: Strand[] = [];
  for (const head of [...(merge ? named : []), ...(start ? [start] : [])]) {
    if (seen.has(head)) continue;
    const strand = await follow(links, head, seen);
    const continued = strands.find((other) => other.links[0]?.root === strand.joins);
    if (continued) continued.links = [...strand.links, ...continued.links];
    else strands.push(strand);
  }
  const unlisted = merge ? messages : [];
  return {
    subject,
    start,
    message: message?.pointer.root,
    strands,
    transcript: transcriptOf(strands, links, message ? [message, ...unlisted] : unlisted),
  };
}

/** Finds a message that identifies which conversation a link belongs to. */
function anchorOf({ naming, byRoot }: LinkReader, root: Root, link: Link | undefined): Message | undefined {
  const listed = link?.state === "verified" ? link.entries : [];
  return (
    naming.get(root) ??
    listed
      .map(({ rootHash, body }) => (body === undefined ? undefined : byRoot.get(rootHash)))
      .findLast(Boolean)
  );
}

async function follow(reader: LinkReader, head: Root, seen: Set<Root>): Promise<Strand> {
  const links: Link[] = [];
  let root: Root | undefined = head;
  let position: Position | undefined;
  while (root && !seen.has(root)) {
    seen.add(root);
    const link: Link = await reader.read(root, position);
    links.push(link);
    position = reader.naming.get(root)?.pointer ?? position;
    root = link.state === "verified" && link.kind === "history" ? link.prev : undefined;
  }
  return { sender: links[0] && senderOf(links[0], reader), links, joins: root };
}

const senderOf = (link: Link, { naming }: LinkReader): string | undefined =>
  link.state === "verified" ? link.createdBy : naming.get(link.root)?.envelope.from;

function transcriptOf(strands: Strand[], { byRoot }: LinkReader, messages: Message[]): TranscriptEntry[] {
  const entries = new Map<string, TranscriptEntry>();
  for (const link of strands.flatMap(({ links }) => links)) {
    for (const entry of link.state === "verified" ? link.entries : []) {
      // Two claims about one unknown message are both shown, unless they are the same claim.
      const key = entry.check === "claimed" ? `${entry.ts} ${entry.from} ${entry.rootHash}` : entry.rootHash;
      if (entries.get(key)?.check !== "differs") entries.set(key, entry);
    }
  }
  for (const message of messages) {
    const own = entryOfMessage(message);
    const listed = entries.get(own.rootHash);
    entries.set(
      own.rootHash,
      listed ? { ...listed, body: own.body } : { ...own, check: "matches", unlisted: true },
    );
  }
  const last = { block: Number.MAX_SAFE_INTEGER, index: 0 };
  const placeOf = ({ rootHash }: TranscriptEntry) => byRoot.get(rootHash)?.pointer ?? last;
  // A question and its answer often share a timestamp, so ties are broken by chain position.
  return [...entries.values()].sort(
    (a, b) =>
      a.ts - b.ts ||
      comparePositions(placeOf(a), placeOf(b)) ||
      a.from.localeCompare(b.from, "en") ||
      a.rootHash.localeCompare(b.rootHash, "en"),
  );
}

export const breaksIn = ({ strands }: Walk): Exclude<Link, { state: "verified" }>[] =>
  strands.flatMap(({ links }) => links.filter((link) => link.state !== "verified"));
