import type { BiomeDocument, Member } from "@/lib/protocol/biome";
import { canonicalJson } from "@/lib/protocol/canonical";
import type { Lookups } from "../lookups";

export type Charter = Pick<BiomeDocument, "goal" | "rules">;

/**
 * A change is a difference and not a new list, so that it can be applied to whatever the biome has become
 * by then. Every change also takes up the members' current keys.
 */
export type BiomeChange = Partial<Charter> & {
  add?: string[];
  remove?: string[];
  /** Make a new key even though nobody leaves, so that newcomers cannot read earlier posts. */
  newKey?: boolean;
};

export const sameJson = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

/** What an owner decides about a biome. */
export type BiomeState = Pick<BiomeDocument, "goal" | "rules" | "members">;

export type Difference = Partial<Charter> & { add: string[]; remove: string[]; rekeyed: string[] };

export function differenceBetween(before: BiomeState | undefined, after: BiomeState): Difference {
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

/** The members whose names publish another key now than the one that the biome gave its key to. */
export async function staleMembers(lookups: Lookups, members: Member[]): Promise<string[]> {
  const records = await Promise.all(members.map(({ ens }) => lookups.records(ens)));
  return members.flatMap(({ ens, pubkey }, index) =>
    (records[index]?.publicKey ?? pubkey) === pubkey ? [] : ens,
  );
}
