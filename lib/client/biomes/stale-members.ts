import type { BiomeMember } from "@/lib/protocol/biome";
import type { PinnedReader } from "../chain/pinned-reader";

/** The members whose published key is no longer the one that the biome key was wrapped for. */
export async function findStaleMembers(reader: PinnedReader, members: BiomeMember[]): Promise<string[]> {
  const records = await Promise.all(members.map(({ ens }) => reader.records(ens)));
  return members.flatMap(({ ens, pubkey }, index) =>
    (records[index]?.publicKey ?? pubkey) === pubkey ? [] : ens,
  );
}
