import { readOwnerships } from "@/lib/network/ownership/read";
import { NOW, tenureAt } from "@/lib/network/ownership/tenures";
import type { Lookups } from "../lookups";
import { staleMembers } from "./change";
import { latestRevision, revisionsOf } from "./crossings";
import type { BiomeHistory } from "./history";

/**
 * The members whose key changed because their name was transferred, rather than rotated. The biome admitted
 * the previous owner, so the new one must not get its next key. Rejects if a name's owners cannot be read.
 */
export async function transferredMembers(lookups: Lookups, history: BiomeHistory): Promise<string[]> {
  const revisions = revisionsOf(history);
  const {
    intended,
    document: { ownerEns },
  } = latestRevision(history);
  const { members } = intended;
  const stale = (await staleMembers(lookups, members)).filter((name) => name !== ownerEns);
  const ownerships = await readOwnerships(lookups, stale, (error) => {
    throw error;
  });
  return members.flatMap(({ ens, pubkey }) => {
    const ownership = ownerships.get(ens);
    if (!ownership) return [];
    const without = revisions.findLastIndex(
      (each) => !each.intended.members.some((member) => member.ens === ens && member.pubkey === pubkey),
    );
    const admitted = revisions[without + 1]?.position ?? NOW;
    return tenureAt(ownership, admitted).party === tenureAt(ownership, NOW).party ? [] : ens;
  });
}
