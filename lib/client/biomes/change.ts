import type { BiomeDocument, BiomeMember } from "@/lib/protocol/biome";
import { canonicalJson } from "@/lib/protocol/canonical-json";
import type { PinnedReader } from "../chain/pinned-reader";

export type Charter = Pick<BiomeDocument, "goal" | "rules">;

/**
 * A change is a diff rather than a new member list, so that it still applies if the biome has changed in the
 * meantime. Every change also updates the members' public keys to their current ones.
 */
export type BiomeChange = Partial<Charter> & {
  add?: string[];
  remove?: string[];
  /** Make a new key even though nobody leaves, so that newcomers cannot read earlier posts. */
  newKey?: boolean;
};

export const sameJson = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

export type BiomeState = Pick<BiomeDocument, "goal" | "rules" | "members">;

export type BiomeDiff = Partial<Charter> & { add: string[]; remove: string[]; rekeyed: string[] };

export function diffBiomes(before: BiomeState | undefined, after: BiomeState): BiomeDiff {
  const [old, now] = [before?.members ?? [], after.members].map(
    (members) => new Map(members.map(({ ens, pubkey }) => [ens, pubkey])),
  ) as [Map<string, string>, Map<string, string>];
  return {
    add: [...now.keys()].filter((name) => !old.has(name)),
    remove: [...old.keys()].filter((name) => !now.has(name)),
    rekeyed: [...now].flatMap(([name, key]) => (old.has(name) && old.get(name) !== key ? name : [])),
    ...(before && before.goal !== after.goal && { goal: after.goal }),
    ...(before && !sameJson(before.rules, after.rules) && { rules: after.rules }),
  };
}

/** The members whose published key is no longer the one that the biome key was wrapped for. */
export async function findStaleMembers(lookups: PinnedReader, members: BiomeMember[]): Promise<string[]> {
  const records = await Promise.all(members.map(({ ens }) => lookups.records(ens)));
  return members.flatMap(({ ens, pubkey }, index) =>
    (records[index]?.publicKey ?? pubkey) === pubkey ? [] : ens,
  );
}
