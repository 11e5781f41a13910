import { comparePositions } from "@/lib/network/logs";
import { hasMember, type Member } from "@/lib/protocol/biome";
import type { Identity } from "../agent";
import type { Lookups } from "../lookups";
import { contentOf } from "../pinned";
import { excerptOf, type RecordWarning, warning } from "../records/warning";
import { needsResealing, replacedEdits } from "../texts/crossings";
import { readAnimusVersions, type TextVersion } from "../texts/versions";
import { type Revision, revisionsOf } from "./crossings";
import { type BiomeHistory, readBiomeHistory } from "./history";
import { keysGiven } from "./keys";

/** The damage left by conflicting writes. Finding it needs every biome key, so only the owner can. */
export type BiomeAudit = {
  /** The Animus is sealed with an old key, signed with a retired key, or was overwritten by a re-seal. */
  animusNeedsResealing: boolean;
  warnings: RecordWarning[];
};

export async function auditBiome(lookups: Lookups, owner: Identity, name: string): Promise<BiomeAudit> {
  const history = await readBiomeHistory(lookups, name);
  const texts = await readAnimusVersions(lookups, history, [owner]);
  const revisions = revisionsOf(history);
  const keyId = keysGiven(history, owner).find(
    ({ document }) => document === revisions.at(-1)?.document,
  )?.keyId;
  const warnings = [
    ...exposures(history, revisions, texts, owner),
    ...replacedEdits(name, "Animus", texts),
    ...revisions.flatMap((revision) => lostChanges(name, revision)),
  ];
  return {
    animusNeedsResealing: keyId !== undefined && needsResealing(texts, keyId),
    warnings: warnings.sort((a, b) => comparePositions(a.position, b.position)),
  };
}

const idOf = ({ ens, pubkey }: Member): string => `${ens} ${pubkey}`;

/** Warns of each Animus version that a removed member, or a member's retired key, can decrypt. */
function exposures(
  history: BiomeHistory,
  revisions: Revision[],
  texts: TextVersion[],
  owner: Identity,
): RecordWarning[] {
  const given = keysGiven(history, owner);
  const holdersOf = (version: TextVersion) =>
    given.flatMap(({ keyId, document }) => (keyId === contentOf(version)?.sealedTo ? document.members : []));
  return texts.flatMap((version, index) => {
    const text = contentOf(version)?.text;
    const past = revisions.filter(({ position }) => comparePositions(position, version.position) < 0);
    const now = past.at(-1)?.intended;
    if (text === undefined || !now) return [];
    const inside = new Set(now.members.map(idOf));
    const outside = holdersOf(version).filter((holder) => !inside.has(idOf(holder)));
    if (outside.length === 0) return [];
    const once = new Set(past.flatMap(({ document }) => document.members.map(idOf)));
    const earlier = texts.slice(0, index).filter((other) => contentOf(other)?.text === text);
    const knewIt = new Set(earlier.flatMap(holdersOf).map(idOf));
    const readers = outside.filter((holder) => once.has(idOf(holder)) && !knewIt.has(idOf(holder)));
    if (readers.length === 0) return [];
    const who = readers.map(({ ens }) =>
      hasMember(now, ens) ? `whoever has the earlier key of ${ens}` : `${ens} (removed)`,
    );
    return warning(
      history.name,
      version.position,
      "exposed",
      `Version ${index + 1} of the Animus of ${history.name} was published under a key that had been retired, so ${new Intl.ListFormat("en").format(new Set(who))} can read it. That cannot be taken back: change any secret in it.`,
    );
  });
}

function lostChanges(
  name: string,
  { position, replaced: { goal, rules }, contested }: Revision,
): RecordWarning[] {
  const edit = (part: string, lost: string) =>
    `Two edits of the ${part} of ${name} conflicted, and the later one replaced ${excerptOf(lost)}.`;
  return [
    ...(goal === undefined ? [] : [edit("goal", goal)]),
    ...(rules ? [edit("rules", JSON.stringify(rules))] : []),
    ...contested.map(
      (member) => `${member} was added to ${name} and removed from it at the same time, and stays out.`,
    ),
  ].map((message) => warning(name, position, "replaced", message));
}
