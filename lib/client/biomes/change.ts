import type { BiomeDocument, Member } from "@/lib/protocol/biome";
import { canonicalJson } from "@/lib/protocol/canonical";
import type { Lookups } from "../lookups";
import { type BiomeHistory, validVersions } from "./history";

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

export type Difference = Partial<Charter> & { add: string[]; remove: string[]; rekeyed: string[] };

export function differenceBetween(before: BiomeDocument | undefined, after: BiomeDocument): Difference {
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

/**
 * A resolver has no compare-and-set, so two writers can each build on one version, and the later one
 * replaces the other's work. The version then fails to rise. This gives the change that was undone.
 */
export function overwrittenChange(history: BiomeHistory): BiomeChange | undefined {
  const documents = validVersions(history).map(({ document }) => document);
  const last = documents.pop();
  const base = last ? documents.findLastIndex(({ version }) => version < last.version) : -1;
  const lost = documents.slice(base + 1);
  if (!last || base < 0 || lost.length === 0) return undefined;
  // The lost version may have made a key, and posts may be under it, so neither old key is kept.
  const change = { newKey: true, add: [] as string[], remove: [] as string[] };
  for (const document of lost) {
    const parent = documents.findLast(({ version }) => version < document.version);
    const { add, remove, rekeyed: _, ...charter } = differenceBetween(parent, document);
    Object.assign(change, charter, {
      add: [...change.add.filter((name) => !remove.includes(name)), ...add],
      remove: [...change.remove.filter((name) => !add.includes(name)), ...remove],
    });
  }
  return change;
}

/** The members whose names publish another key now than the one that the biome gave its key to. */
export async function staleMembers(lookups: Lookups, members: Member[]): Promise<string[]> {
  const records = await Promise.all(members.map(({ ens }) => lookups.records(ens)));
  return members.flatMap(({ ens, pubkey }, index) =>
    (records[index]?.publicKey ?? pubkey) === pubkey ? [] : ens,
  );
}
