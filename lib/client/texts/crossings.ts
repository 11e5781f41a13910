import { PassingError } from "@/lib/network/errors";
import { comparePositions } from "@/lib/network/logs";
import type { RecordChange } from "@/lib/network/record-history";
import { contentOf, isValid } from "../pinned";
import { type RecordWarning, warning } from "../records/warning";
import type { TextVersion } from "./versions";

/** The text that an Anima or Animus should have after one version, once conflicts are resolved. */
type Intent = {
  text: string | undefined;
  /** The text of a concurrent edit that this version overwrote. */
  replaced?: string;
  /** Set when a version that `text` depends on cannot be read yet. Holds the reason. */
  unreadable?: string;
};

/** A version with the same text as its parent is only a re-seal, so a concurrent edit wins over it. */
function replay(versions: TextVersion[]): Intent[] {
  const intents: Intent[] = [];
  for (const [index, version] of versions.entries()) {
    const text = contentOf(version)?.text;
    const { parent = index - 1 } = version;
    const [seen, theirs] = [intents[parent], intents[index - 1]];
    if (version.state === "pending") intents.push({ text, unreadable: version.detail });
    else if (seen === theirs || text === undefined) intents.push({ text });
    else if (seen?.unreadable ?? theirs?.unreadable)
      intents.push({ text, unreadable: seen?.unreadable ?? theirs?.unreadable });
    else if (text === seen?.text) intents.push({ text: theirs?.text ?? text });
    else
      intents.push({ text, replaced: [seen?.text, text].includes(theirs?.text) ? undefined : theirs?.text });
  }
  return intents;
}

/** The latest edit. It differs from the published text only while a conflict awaits repair. */
export const latestEdit = (versions: TextVersion[]): Omit<Intent, "replaced"> =>
  replay(versions).at(-1) ?? { text: undefined };

/** The text to re-seal, if any. Throws while a version that decides it cannot be read. */
export function textToReseal(versions: TextVersion[]): string | undefined {
  const { text, unreadable } = latestEdit(versions);
  if (unreadable)
    throw new PassingError(`The text that must be sealed again cannot be read yet. ${unreadable}`);
  return text;
}

/** False if the newest version already is the latest edit, validly signed and sealed to `keyId`. */
export function needsResealing(versions: TextVersion[], keyId: string): boolean {
  const last = versions.at(-1);
  const { text, unreadable } = latestEdit(versions);
  if (!last || text === undefined || unreadable) return false;
  return !isValid(last) || last.text !== text || last.sealedTo !== keyId;
}

export function replacedEdits(name: string, what: string, versions: TextVersion[]): RecordWarning[] {
  const intents = replay(versions);
  return versions.flatMap(({ position }, index) => {
    const replaced = intents[index]?.replaced;
    if (replaced === undefined) return [];
    const lost = versions.slice(0, index).findLastIndex((version) => contentOf(version)?.text === replaced);
    return warning(
      name,
      position,
      "replaced",
      `Two edits of the ${what} of ${name} conflicted, and version ${index + 1} replaced version ${lost + 1}, which is still in the list of versions.`,
    );
  });
}

/** Warns of each new Anima text that was mined after the key that it is sealed to had been retired. */
export function exposedAnimas(
  name: string,
  versions: TextVersion[],
  publicKeys: RecordChange[],
): RecordWarning[] {
  return versions.flatMap((version, index) => {
    const { text, sealedTo } = contentOf(version) ?? {};
    const held = publicKeys.filter(
      (change) => change.value && comparePositions(change, version.position) < 0,
    );
    const isRetired = held.some(({ value }) => value === sealedTo) && held.at(-1)?.value !== sealedTo;
    const earlier = versions.slice(0, index).map((other) => contentOf(other));
    const wasOpen = earlier.some((other) => other?.text === text && other?.sealedTo === sealedTo);
    if (text === undefined || !isRetired || wasOpen) return [];
    return warning(
      name,
      version.position,
      "exposed",
      `Version ${index + 1} of the Anima of ${name} was sealed to a key that had been retired, so whoever has that key can read it. That cannot be taken back: change any secret in it.`,
    );
  });
}
