import type { Link } from "@/lib/client/history/links";
import type { Strand, Walk } from "@/lib/client/history/walk";
import { remember } from "@/lib/client/remember";
import type { Root } from "@/lib/protocol/root";

export type Card = {
  link: Link;
  /** The branch nesting level. The main chain is 0. */
  depth: number;
  /** What is drawn below the card: its `prev` link, its branch's fork point, a gap, or the start. */
  below: "prev" | "fork" | "gap" | "start";
  /** Whether another branch forks from this link. */
  forks: boolean;
};

/** Every sender with a chain or message in the walk. The sender of the requested root comes first. */
export function sendersOf({ strands, transcript, start, message }: Walk): (string | undefined)[] {
  const first =
    transcript.find(({ rootHash }) => rootHash === message)?.from ??
    strands.find(({ links }) => links.some(({ root }) => root === start))?.sender;
  const all = [
    ...strands.filter(({ joins }) => !joins).map(({ sender }) => sender),
    ...transcript.flatMap(({ unlisted, from }) => (unlisted ? from : [])),
  ];
  return [...new Set([...all.filter((sender) => sender === first), ...all])];
}

/** One sender's links, newest first, with each branch just above the link that it forks from. */
export function cardsOf({ strands }: Walk, sender: string | undefined): Card[] {
  const branches = new Map<Root, Strand[]>();
  for (const strand of strands) if (strand.joins) remember(branches, strand.joins, () => []).push(strand);
  const cards: Card[] = [];
  function lay({ links, joins }: Strand, depth: number): void {
    for (const link of links) {
      for (const branch of branches.get(link.root) ?? []) lay(branch, depth + 1);
      const end = joins ? "fork" : link.state === "verified" ? "start" : "gap";
      cards.push({
        link,
        depth,
        below: link === links.at(-1) ? end : "prev",
        forks: branches.has(link.root),
      });
    }
  }
  for (const strand of strands) if (!strand.joins && strand.sender === sender) lay(strand, 0);
  return cards;
}
