import { readOwnerships } from "@/lib/network/ownership/read";
import { NOW, tenureAt } from "@/lib/network/ownership/tenures";
import type { Lookups } from "../lookups";
import { staleMembers } from "./change";
import { type BiomeHistory, currentVersion, validVersions } from "./history";

/**
 * The members whose new keys are a new owner's, and not a rotation. A biome lists names, but it admitted whoever had
 * each name then, so these must not be given its next key. It rejects if a name's owners cannot be read.
 */
export async function transferredMembers(lookups: Lookups, history: BiomeHistory): Promise<string[]> {
  const { members, ownerEns } = currentVersion(history).document;
  const stale = (await staleMembers(lookups, members)).filter((name) => name !== ownerEns);
  const ownerships = await readOwnerships(lookups, stale, (error) => {
    throw error;
  });
  const versions = validVersions(history);
  return members.flatMap(({ ens, pubkey }) => {
    const ownership = ownerships.get(ens);
    if (!ownership) return [];
    const without = versions.findLastIndex(
      ({ document }) => !document.members.some((member) => member.ens === ens && member.pubkey === pubkey),
    );
    const admitted = versions[without + 1]?.position ?? NOW;
    return tenureAt(ownership, admitted).party === tenureAt(ownership, NOW).party ? [] : ens;
  });
}
