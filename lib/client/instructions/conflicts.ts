import type { RecordChange } from "@/lib/network/ens/history/record-history";
import { TransientError } from "@/lib/network/errors";
import { comparePositions } from "@/lib/network/rpc/logs";
import { getContentForRepair, isValidVersion } from "../chain/record-versions";
import type { RecordWarning } from "../records/warning";
import type { InstructionsVersion } from "./versions";

/** The text that an Anima or Animus should have after one version, once conflicts are resolved. */
type ResolvedText = {
  text: string | undefined;
  /** The text of a concurrent edit that this version overwrote. */
  replaced?: string;
  /** Set when a version that `text` depends on cannot be read yet. Holds the reason. */
  unreadable?: string;
};

/** A version with the same text as its parent is only a re-seal, so a concurrent edit wins over it. */
function resolveConflicts(versions: InstructionsVersion[]): ResolvedText[] {
  const resolved: ResolvedText[] = [];
  for (const [index, version] of versions.entries()) {
    const text = getContentForRepair(version)?.text;
    const { parent = index - 1 } = version;
    const [base, theirs] = [resolved[parent], resolved[index - 1]];
    const unreadable = base?.unreadable ?? theirs?.unreadable;
    if (version.state === "pending") resolved.push({ text, unreadable: version.detail });
    else if (base === theirs || text === undefined) resolved.push({ text });
    else if (unreadable) resolved.push({ text, unreadable });
    else if (text === base?.text) resolved.push({ text: theirs?.text ?? text });
    else
      resolved.push({ text, replaced: [base?.text, text].includes(theirs?.text) ? undefined : theirs?.text });
  }
  return resolved;
}

/** The latest edit. It differs from the published text only while a conflict awaits repair. */
export const latestInstructionsEdit = (versions: InstructionsVersion[]): Omit<ResolvedText, "replaced"> =>
  resolveConflicts(versions).at(-1) ?? { text: undefined };

/** The text to re-seal, if any. Throws while a version that decides it cannot be read. */
export function instructionsToReseal(versions: InstructionsVersion[]): string | undefined {
  const { text, unreadable } = latestInstructionsEdit(versions);
  if (unreadable)
    throw new TransientError(`The text that must be sealed again cannot be read yet. ${unreadable}`);
  return text;
}

/** False if the newest version already is the latest edit, validly signed and sealed to `keyId`. */
export function needsResealing(versions: InstructionsVersion[], keyId: string): boolean {
  const last = versions.at(-1);
  const { text, unreadable } = latestInstructionsEdit(versions);
  if (!last || text === undefined || unreadable) return false;
  return !isValidVersion(last) || last.text !== text || last.sealedTo !== keyId;
}

export function overwrittenEditWarnings(
  name: string,
  what: string,
  versions: InstructionsVersion[],
): RecordWarning[] {
  const resolved = resolveConflicts(versions);
  return versions.flatMap(({ position }, index) => {
    const replaced = resolved[index]?.replaced;
    if (replaced === undefined) return [];
    const lost = versions
      .slice(0, index)
      .findLastIndex((version) => getContentForRepair(version)?.text === replaced);
    const message = `Two edits of the ${what} of ${name} conflicted, and version ${index + 1} replaced version ${lost + 1}, which is still in the list of versions.`;
    return { name, position, kind: "replaced", message };
  });
}

/** Warns of each new Anima text that was mined after the key that it is sealed to had been retired. */
export function exposedAnimaWarnings(
  name: string,
  versions: InstructionsVersion[],
  publicKeys: RecordChange[],
): RecordWarning[] {
  return versions.flatMap((version, index) => {
    const { text, sealedTo } = getContentForRepair(version) ?? {};
    const earlierKeys = publicKeys.filter(
      (change) => change.value && comparePositions(change, version.position) < 0,
    );
    const isRetired =
      earlierKeys.some(({ value }) => value === sealedTo) && earlierKeys.at(-1)?.value !== sealedTo;
    const earlier = versions.slice(0, index).map((other) => getContentForRepair(other));
    const wasExposed = earlier.some((other) => other?.text === text && other?.sealedTo === sealedTo);
    if (text === undefined || !isRetired || wasExposed) return [];
    const message = `Version ${index + 1} of the Anima of ${name} was sealed to a key that had been retired, so whoever has that key can read it. That cannot be taken back: change any secret in it.`;
    return { name, position: version.position, kind: "exposed", message };
  });
}
