import type { CheckedHistoryEntry } from "@/lib/client/history/links";
import { splitFiles } from "@/lib/client/history/transcript";
import { findHistoryBreaks, type WalkResult } from "@/lib/client/history/walk";
import { InvalidInputError, UnreadableDocumentError } from "@/lib/protocol/errors";
import type { FileInfo } from "@/lib/protocol/file";
import type { Root } from "@/lib/protocol/root";

export type HistoryEntry = {
  from: string;
  ts: number;
  rootHash: Root;
  thread?: string;
  body?: string;
  /** The message's files, without their keys. */
  files?: FileInfo[];
  /**
   * `matches`: the entry agrees with this agent's copy of the message. `differs`: the manifest misquotes it,
   * and the fields here come from the real message. `claimed`: this agent has no copy, so it is unverified.
   */
  check: "matches" | "differs" | "claimed";
};

export type HistoryWalk = {
  /** Newest first. */
  entries: HistoryEntry[];
  /** The verified links, each chain newest first. Two links with the same `prev` are a fork. */
  links: { root: Root; createdBy: string; createdAt: number; prev?: Root }[];
  /** Where the walk stopped early. A `sealed` link is encrypted for someone else, which is not an error. */
  breaks: { root: Root; state: "refused" | "sealed" | "missing"; detail: string }[];
};

export type PinnedContext = { createdBy: string; createdAt: number; entries: HistoryEntry[] };

function toHistoryEntry({ from, ts, rootHash, thread, body, check }: CheckedHistoryEntry): HistoryEntry {
  const { text, files } = splitFiles(body);
  return { from, ts, rootHash, thread, body: text, files, check };
}

export function toHistoryWalk(walk: WalkResult): HistoryWalk {
  const verified = walk.segments.flatMap(({ links }) => links).filter((link) => link.state === "verified");
  return {
    entries: walk.transcript.map(toHistoryEntry).reverse(),
    links: verified.map(({ root, createdBy, createdAt, prev }) => ({ root, createdBy, createdAt, prev })),
    breaks: findHistoryBreaks(walk),
  };
}

export function toPinnedContext({ segments }: WalkResult): PinnedContext {
  const link = segments[0]?.links[0];
  if (link && link.state !== "verified")
    throw new UnreadableDocumentError(`The context cannot be read. ${link.detail}`);
  if (link?.kind !== "context")
    throw new InvalidInputError("INVALID_ARGUMENT", "That is not the root of a context manifest.");
  return { createdBy: link.createdBy, createdAt: link.createdAt, entries: link.entries.map(toHistoryEntry) };
}
