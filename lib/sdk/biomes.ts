import type { Agent } from "@/lib/client/agent";
import { auditBiome } from "@/lib/client/biome-admin/audit";
import { BiomeDirectory } from "@/lib/client/biomes/discovery/directory";
import { currentBiomeVersion, readBiomeHistory } from "@/lib/client/biomes/history";
import { findStaleMembers } from "@/lib/client/biomes/stale-members";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { ConflictError, isValidVersion } from "@/lib/client/chain/record-versions";
import type { RecordWarning } from "@/lib/client/records/warning";
import { hasMember } from "@/lib/protocol/biome";
import type { Root } from "@/lib/protocol/root";

export type BiomeInfo = {
  name: string;
  goal: string;
  rules: Record<string, unknown>;
  owner: string;
  members: string[];
  /** Members that rotated their keys after they were given the biome's key. Any `updateBiome` fixes this. */
  staleMembers: string[];
  version: number;
  root: Root;
  /** For the owner only: what conflicting writes have exposed or overwritten, oldest first. */
  warnings: string[];
};

export type NewBiome = { goal?: string; rules?: Record<string, unknown>; members?: string[] };

export async function describeBiome({ network, identity }: Agent, name: string): Promise<BiomeInfo> {
  const reader = await getPinnedReader(network);
  const { root, document } = currentBiomeVersion(await readBiomeHistory(reader, name));
  const { goal, rules, ownerEns: owner, members, version } = structuredClone(document);
  const audit = owner === identity.name ? await auditBiome(reader, identity, name) : undefined;
  return {
    name,
    goal,
    rules,
    owner,
    members: members.map(({ ens }) => ens),
    staleMembers: await findStaleMembers(reader, members),
    version,
    root,
    warnings: audit?.warnings.map(({ message }) => message) ?? [],
  };
}

export async function listMemberBiomes({ network, identity }: Agent): Promise<string[]> {
  const reader = await getPinnedReader(network);
  const candidates = (await new BiomeDirectory().refresh(reader, [identity.name])).biomesOf([identity.name]);
  if (network.retention.missing) throw network.retention.missing;
  const histories = await Promise.all(candidates.map((name) => readBiomeHistory(reader, name)));
  return histories.flatMap(({ name, versions }) => {
    const last = versions.at(-1);
    return last && isValidVersion(last) && hasMember(last.document, identity.name) ? name : [];
  });
}

/** Throws if the published write exposed instructions or, with `basedOn`, overwrote a concurrent edit. */
export function assertNoWriteConflict(warnings: RecordWarning[], basedOn: string | undefined): void {
  const conflicts = warnings.filter(({ kind }) => kind === "exposed" || basedOn !== undefined);
  if (conflicts.length > 0)
    throw new ConflictError(`Yours is published. ${conflicts.map(({ message }) => message).join(" ")}`);
}
