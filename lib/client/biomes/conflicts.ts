import { TransientError } from "@/lib/network/errors";
import type { ChainPosition } from "@/lib/network/rpc/logs";
import { type BiomeDocument, hasMember } from "@/lib/protocol/biome";
import { type BiomeChange, type BiomeState, type Charter, diffBiomes } from "@/lib/protocol/biome-change";
import { sameJson } from "@/lib/protocol/canonical-json";
import { getContentForRepair } from "../chain/record-versions";
import { getOrCreate } from "../store/get-or-create";
import { type BiomeHistory, currentBiomeVersion } from "./history";

/** One biome document, with the state that the owner intended once concurrent writes are merged in. */
export type BiomeRevision = {
  /** Its index in `BiomeHistory.versions`. */
  index: number;
  position: ChainPosition;
  document: BiomeDocument;
  /** It overwrote other documents that were mined after it was prepared. */
  conflicted: boolean;
  /** This document merged with the changes that it overwrote. */
  intended: BiomeState;
  /** Overwritten edits of the goal or rules that cannot be merged, since this document edits them too. */
  replaced: Partial<Charter>;
  /** Names that one write added while the other removed them. The removal wins. */
  contested: string[];
  /** Set when a conflicting document cannot be read, so `intended` may be incomplete. Holds the reason. */
  unreadable?: string;
};

const replays = new WeakMap<BiomeHistory, BiomeRevision[]>();

/** Replays a biome's history and merges conflicting writes. Needs no decryption key. */
export const replayBiomeRevisions = (history: BiomeHistory): BiomeRevision[] =>
  getOrCreate(replays, history, () => replay(history));

function replay({ versions }: BiomeHistory): BiomeRevision[] {
  const revisions: BiomeRevision[] = [];
  for (const [index, version] of versions.entries()) {
    const document = getContentForRepair(version)?.document;
    if (!document) continue;
    const { position } = version;
    const unmerged = { conflicted: false, intended: document, replaced: {}, contested: [] };
    const revision = { index, position, document, ...unmerged };
    // Without a lineage record, the only sign of a conflict is a version number that did not increase.
    const base = revisions.findLast((earlier) =>
      version.parent === undefined
        ? earlier.document.version < document.version
        : earlier.index <= version.parent,
    );
    const parent = version.parent ?? (base === revisions.at(-1) ? index - 1 : (base?.index ?? index - 1));
    const skipped = versions.slice(parent + 1, index);
    const others = revisions.filter((earlier) => earlier.index > parent);
    const isNewBiome =
      skipped.some(({ state }) => state === "unset") ||
      others.some((other) => other.document.ownerEns !== document.ownerEns);
    const overwrites = others.length > 0 || skipped.some(({ state }) => state === "pending");
    if (!overwrites || isNewBiome) {
      revisions.push(revision);
      continue;
    }
    const missing = versions.slice(Math.max(parent, 0), index).find(({ state }) => state === "pending");
    const unreadable = missing && "detail" in missing ? missing.detail : others.at(-1)?.unreadable;
    const merged = base && !unreadable && mergeChanges(base.intended, others, document);
    revisions.push({ ...revision, conflicted: true, unreadable, ...merged });
  }
  return revisions;
}

/** Three-way merge: applies the diff from `base` to `late` on top of the result of `others`. */
function mergeChanges(base: BiomeState, others: BiomeRevision[], late: BiomeState) {
  const theirs = others.at(-1)?.intended ?? base;
  const { add, remove, rekeyed, goal = theirs.goal, rules = theirs.rules } = diffBiomes(base, late);
  const keyOf = ({ members }: BiomeState, name: string) => members.find(({ ens }) => ens === name)?.pubkey;
  const wasToggled = (name: string) =>
    others.some(({ intended }) => hasMember(intended, name) !== hasMember(theirs, name));
  const contested = [
    ...add.filter((name) => !hasMember(theirs, name) && wasToggled(name)),
    ...remove.filter((name) => hasMember(theirs, name) && wasToggled(name)),
  ];
  const staying = theirs.members
    .filter(({ ens }) => !remove.includes(ens))
    .map(({ ens, pubkey }) => {
      const takesLateKey = rekeyed.includes(ens) && pubkey === keyOf(base, ens);
      return { ens, pubkey: (takesLateKey && keyOf(late, ens)) || pubkey };
    });
  const joining = late.members.filter(
    ({ ens }) => add.includes(ens) && !hasMember(theirs, ens) && !contested.includes(ens),
  );
  const isLost = (edit: unknown, ...kept: unknown[]) => !kept.some((value) => sameJson(value, edit));
  const replaced = {
    ...(isLost(theirs.goal, base.goal, goal) && { goal: theirs.goal }),
    ...(isLost(theirs.rules, base.rules, rules) && { rules: theirs.rules }),
  };
  return { intended: { goal, rules, members: [...staying, ...joining] }, replaced, contested };
}

/** The base for the next edit. Unlike `currentBiomeVersion`, it may be signed with a retired key. */
export function latestBiomeRevision(history: BiomeHistory): BiomeRevision {
  const last = history.versions.at(-1);
  if (!(last && "retired" in last)) currentBiomeVersion(history);
  const revision = replayBiomeRevisions(history).at(-1);
  if (!revision || revision.unreadable) {
    throw new TransientError(
      `Two changes to ${history.name} conflicted, and one of them cannot be read yet. ${revision?.unreadable}`,
    );
  }
  return revision;
}

/** The change that the newest document overwrote, if any. The biome's next edit restores it. */
export function findOverwrittenChange(history: BiomeHistory): BiomeChange | undefined {
  const last = replayBiomeRevisions(history).at(-1);
  if (!last?.conflicted) return undefined;
  const { rekeyed: _, ...change } = diffBiomes(last.document, last.intended);
  return { ...change, newKey: true };
}

/** Throws while a removed member has the current key because a conflicting write undid the removal. */
export function assertNoRemovalUndone(history: BiomeHistory): void {
  const { document, intended, conflicted } = latestBiomeRevision(history);
  const [removedMember] = conflicted ? diffBiomes(document, intended).remove : [];
  if (!removedMember) return;
  throw new TransientError(
    `Another change undid the removal of ${removedMember} from ${document.name}. Nothing is posted until ${document.ownerEns} has applied it again.`,
  );
}
