import { parseName } from "@/lib/protocol/names";
import type { Root } from "@/lib/protocol/root";
import type { Agent, Identity } from "../agent";
import { auditBiome } from "../biomes/audit";
import { type BiomeChange, staleMembers } from "../biomes/change";
import { BiomeDirectory } from "../biomes/directory";
import { currentVersion, readBiomeHistory } from "../biomes/history";
import { lookUp } from "../chain-reader";
import type { Lookups } from "../lookups";
import { ConflictError, isValid } from "../pinned";
import type { RecordWarning } from "../records/warning";
import type { RecordWrite } from "../records/writes";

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
  const lookups = await lookUp(network);
  const { root, document } = currentVersion(await readBiomeHistory(lookups, name));
  const { goal, rules, ownerEns: owner, members, version } = structuredClone(document);
  return {
    name,
    goal,
    rules,
    owner,
    members: members.map(({ ens }) => ens),
    staleMembers: await staleMembers(lookups, members),
    version,
    root,
    warnings: owner === identity.name ? await warningsOf(lookups, identity, name) : [],
  };
}

export async function biomesOf({ network, identity }: Agent): Promise<string[]> {
  const lookups = await lookUp(network);
  const leads = (await new BiomeDirectory().refresh(lookups, [identity.name])).listing([identity.name]);
  if (network.retention.missing) throw network.retention.missing;
  const histories = await Promise.all(leads.map((name) => readBiomeHistory(lookups, name)));
  return histories.flatMap(({ name, versions }) => {
    const last = versions.at(-1);
    return last && isValid(last) && last.document.members.some(({ ens }) => ens === identity.name)
      ? name
      : [];
  });
}

async function warningsOf(lookups: Lookups, identity: Identity, name: string): Promise<string[]> {
  return (await auditBiome(lookups, identity, name)).warnings.map(({ message }) => message);
}

export const biomeChange = (agent: string, name: string, change: BiomeChange): RecordWrite => ({
  kind: "change-biome",
  name,
  agent,
  change: structuredClone({
    ...change,
    add: change.add?.map(parseName),
    remove: change.remove?.map(parseName),
  }),
});

/** Throws if the published write exposed instructions or, with `basedOn`, overwrote a concurrent edit. */
export function assertUncrossed(warnings: RecordWarning[], basedOn: string | undefined): void {
  const told = warnings.filter(({ kind }) => kind === "exposed" || basedOn !== undefined);
  if (told.length > 0)
    throw new ConflictError(`Yours is published. ${told.map(({ message }) => message).join(" ")}`);
}
