import type { Root } from "@/lib/protocol/root";
import type { CheckedEntry } from "../history/links";
import { breaksIn, type Walk } from "../history/walk";

export type HistoryEntry = {
  from: string;
  ts: number;
  rootHash: Root;
  thread?: string;
  body?: string;
  /**
   * `matches`: this agent has that message, and it agrees. `differs`: the manifest misquotes it, and these are
   * the message's own fields. `claimed`: this agent does not have it, so there is only the creator's word.
   */
  check: "matches" | "differs" | "claimed";
};

export type HistoryWalk = {
  /** Newest first. */
  entries: HistoryEntry[];
  /** The links that were verified, each chain newest first. Two with one `prev` are a fork. */
  links: { root: Root; createdBy: string; createdAt: number; prev?: Root }[];
  /** Where it ended early. A link that is `sealed` is for someone else, which is no fault. */
  breaks: { root: Root; state: "refused" | "sealed" | "missing"; detail: string }[];
};

export type PinnedContext = { createdBy: string; createdAt: number; entries: HistoryEntry[] };

function entryOf({ from, ts, rootHash, thread, body, check }: CheckedEntry): HistoryEntry {
  return { from, ts, rootHash, thread, body, check };
}

export function historyWalkOf(walk: Walk): HistoryWalk {
  const verified = walk.strands.flatMap(({ links }) => links).filter((link) => link.state === "verified");
  return {
    entries: walk.transcript.map(entryOf).reverse(),
    links: verified.map(({ root, createdBy, createdAt, prev }) => ({ root, createdBy, createdAt, prev })),
    breaks: breaksIn(walk),
  };
}

export function pinnedContextOf({ strands }: Walk): PinnedContext {
  const link = strands[0]?.links[0];
  if (link && link.state !== "verified") throw new Error(`The context cannot be read. ${link.detail}`);
  if (link?.kind !== "context") throw new Error("That is not the root of a context manifest.");
  return { createdBy: link.createdBy, createdAt: link.createdAt, entries: link.entries.map(entryOf) };
}
