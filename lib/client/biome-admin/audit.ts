import { comparePositions } from "@/lib/network/rpc/logs";
import { type BiomeMember, hasMember } from "@/lib/protocol/biome";
import type { Identity } from "../agent";
import { type BiomeRevision, replayBiomeRevisions } from "../biomes/conflicts";
import { type BiomeHistory, readBiomeHistory } from "../biomes/history";
import { biomeKeyGrants } from "../biomes/keys";
import type { PinnedReader } from "../chain/pinned-reader";
import { getContentForRepair } from "../chain/record-versions";
import { needsResealing, overwrittenEditWarnings } from "../instructions/conflicts";
import { type InstructionsVersion, readAnimusVersions } from "../instructions/versions";
import type { RecordWarning } from "../records/warning";

/** The damage left by conflicting writes. Finding it needs every biome key, so only the owner can. */
export type BiomeAudit = {
  /** The Animus is sealed with an old key, signed with a retired key, or was overwritten by a re-seal. */
  animusNeedsResealing: boolean;
  warnings: RecordWarning[];
};

export async function auditBiome(reader: PinnedReader, owner: Identity, name: string): Promise<BiomeAudit> {
  const history = await readBiomeHistory(reader, name);
  const animusVersions = await readAnimusVersions(reader, history, [owner]);
  const revisions = replayBiomeRevisions(history);
  const keyId = biomeKeyGrants(history, owner).find(
    ({ document }) => document === revisions.at(-1)?.document,
  )?.keyId;
  const warnings = [
    ...exposedAnimusWarnings(history, revisions, animusVersions, owner),
    ...overwrittenEditWarnings(name, "Animus", animusVersions),
    ...revisions.flatMap((revision) => lostChangeWarnings(name, revision)),
  ];
  return {
    animusNeedsResealing: keyId !== undefined && needsResealing(animusVersions, keyId),
    warnings: warnings.sort((a, b) => comparePositions(a.position, b.position)),
  };
}

const memberKeyId = ({ ens, pubkey }: BiomeMember): string => `${ens} ${pubkey}`;

/** Warns of each Animus version that a removed member, or a member's retired key, can decrypt. */
function exposedAnimusWarnings(
  history: BiomeHistory,
  revisions: BiomeRevision[],
  animusVersions: InstructionsVersion[],
  owner: Identity,
): RecordWarning[] {
  const grants = biomeKeyGrants(history, owner);
  const readersOf = (version: InstructionsVersion) =>
    grants.flatMap(({ keyId, document }) =>
      keyId === getContentForRepair(version)?.sealedTo ? document.members : [],
    );
  return animusVersions.flatMap((version, index) => {
    const text = getContentForRepair(version)?.text;
    const past = revisions.filter(({ position }) => comparePositions(position, version.position) < 0);
    const now = past.at(-1)?.intended;
    if (text === undefined || !now) return [];
    const currentMembers = new Set(now.members.map(memberKeyId));
    const outsiders = readersOf(version).filter((member) => !currentMembers.has(memberKeyId(member)));
    if (outsiders.length === 0) return [];
    const formerMembers = new Set(past.flatMap(({ document }) => document.members.map(memberKeyId)));
    const earlier = animusVersions
      .slice(0, index)
      .filter((other) => getContentForRepair(other)?.text === text);
    const earlierReaders = new Set(earlier.flatMap(readersOf).map(memberKeyId));
    const readers = outsiders.filter(
      (member) => formerMembers.has(memberKeyId(member)) && !earlierReaders.has(memberKeyId(member)),
    );
    if (readers.length === 0) return [];
    const who = readers.map(({ ens }) =>
      hasMember(now, ens) ? `whoever has the earlier key of ${ens}` : `${ens} (removed)`,
    );
    const message = `Version ${index + 1} of the Animus of ${history.name} was published under a key that had been retired, so ${new Intl.ListFormat("en").format(new Set(who))} can read it. That cannot be taken back: change any secret in it.`;
    return { name: history.name, position: version.position, kind: "exposed", message };
  });
}

const MAX_EXCERPT_LENGTH = 300;

const excerpt = (text: string): string =>
  text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text;

function lostChangeWarnings(name: string, { position, replaced, contested }: BiomeRevision): RecordWarning[] {
  const { goal, rules } = replaced;
  const edit = (part: string, lost: string) =>
    `Two edits of the ${part} of ${name} conflicted, and the later one replaced “${excerpt(lost)}”.`;
  return [
    ...(goal === undefined ? [] : [edit("goal", goal)]),
    ...(rules ? [edit("rules", JSON.stringify(rules))] : []),
    ...contested.map(
      (member) => `${member} was added to ${name} and removed from it at the same time, and stays out.`,
    ),
  ].map((message) => ({ name, position, kind: "replaced", message }));
}
