import { LATEST_POSITION, ownershipPeriodAt } from "@/lib/network/ens/ownership/periods";
import { readOwnerships } from "@/lib/network/ens/ownership/read-ownership";
import { latestBiomeRevision, replayBiomeRevisions } from "../biomes/conflicts";
import type { BiomeHistory } from "../biomes/history";
import { findStaleMembers } from "../biomes/stale-members";
import type { PinnedReader } from "../chain/pinned-reader";

/**
 * The members whose key changed because their name was transferred, rather than rotated. The biome admitted
 * the previous owner, so the new one must not get its next key. Rejects if a name's owners cannot be read.
 */
export async function findTransferredMembers(reader: PinnedReader, history: BiomeHistory): Promise<string[]> {
  const revisions = replayBiomeRevisions(history);
  const { intended, document } = latestBiomeRevision(history);
  const { members } = intended;
  const stale = (await findStaleMembers(reader, members)).filter((name) => name !== document.ownerEns);
  const ownerships = await readOwnerships(reader, stale, (error) => {
    throw error;
  });
  return members.flatMap(({ ens, pubkey }) => {
    const ownership = ownerships.get(ens);
    if (!ownership) return [];
    const lastAbsent = revisions.findLastIndex(
      (each) => !each.intended.members.some((member) => member.ens === ens && member.pubkey === pubkey),
    );
    const admittedAt = revisions[lastAbsent + 1]?.position ?? LATEST_POSITION;
    const [then, now] = [admittedAt, LATEST_POSITION].map((at) => ownershipPeriodAt(ownership, at).party);
    return then === now ? [] : ens;
  });
}
