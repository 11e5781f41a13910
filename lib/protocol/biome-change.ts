import type { BiomeDocument } from "./biome";
import { sameJson } from "./canonical-json";

export type Charter = { goal: string; rules: Record<string, unknown> };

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
