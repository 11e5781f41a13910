import type { HistoryLink } from "@/lib/client/history/links";
import type { HistorySegment, WalkResult } from "@/lib/client/history/walk";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { Root } from "@/lib/protocol/root";

export type LinkCardData = {
  link: HistoryLink;
  /** The branch nesting level. The main chain is 0. */
  depth: number;
  /** What is drawn below the card: its `prev` link, its branch's fork point, a gap, or the start. */
  below: "prev" | "fork" | "gap" | "start";
  /** Whether another branch forks from this link. */
  forks: boolean;
};

/** Every sender with a chain or message in the walk. The sender of the requested root comes first. */
export function listSenders({ segments, transcript, start, message }: WalkResult): (string | undefined)[] {
  const first =
    transcript.find(({ rootHash }) => rootHash === message)?.from ??
    segments.find(({ links }) => links.some(({ root }) => root === start))?.sender;
  const all = [
    ...segments.filter(({ forksFrom }) => !forksFrom).map(({ sender }) => sender),
    ...transcript.flatMap(({ unlisted, from }) => (unlisted ? from : [])),
  ];
  return [...new Set([...all.filter((sender) => sender === first), ...all])];
}

/** One sender's links, newest first, with each branch just above the link that it forks from. */
export function layOutLinkCards({ segments }: WalkResult, sender: string | undefined): LinkCardData[] {
  const branches = new Map<Root, HistorySegment[]>();
  for (const segment of segments)
    if (segment.forksFrom) getOrCreate(branches, segment.forksFrom, () => []).push(segment);
  const cards: LinkCardData[] = [];
  function addSegment({ links, forksFrom }: HistorySegment, depth: number): void {
    for (const link of links) {
      for (const branch of branches.get(link.root) ?? []) addSegment(branch, depth + 1);
      const end = forksFrom ? "fork" : link.state === "verified" ? "start" : "gap";
      const below = link === links.at(-1) ? end : "prev";
      cards.push({ link, depth, below, forks: branches.has(link.root) });
    }
  }
  for (const segment of segments) if (!segment.forksFrom && segment.sender === sender) addSegment(segment, 0);
  return cards;
}
