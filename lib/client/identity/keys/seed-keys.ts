import type { Hex } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import { agentKeysFromPrivateKey, deriveAgentPrivateKey } from "@/lib/protocol/keys";
import type { Identity } from "../../agent";

/** The wallet's current seed, and those that "Replace all keys" has retired, oldest first. */
export type Seeds = { seed: Hex; formerSeeds: Hex[] };

type Origin = NonNullable<Identity["origin"]>;

export type SeedIdentity = Identity & { privateKey: Hex; origin: Origin };

export const seedVersion = ({ formerSeeds }: Seeds): number => formerSeeds.length + 1;

function privateKeyAt({ seed, formerSeeds }: Seeds, name: string, { version, generation }: Origin): Hex {
  return deriveAgentPrivateKey(formerSeeds[version - 1] ?? seed, name, generation);
}

/** Derives the identity at `origin`. It keeps the keys of `before`, so it can still read old messages. */
export async function deriveSeedIdentity(
  seeds: Seeds,
  name: string,
  origin: Origin,
  before?: Identity,
): Promise<SeedIdentity> {
  return {
    name,
    origin,
    ...(await agentKeysFromPrivateKey(privateKeyAt(seeds, name, origin))),
    formerKeys: before ? [before.keys, ...before.formerKeys] : [],
    formerAddresses: before ? [before.address, ...before.formerAddresses] : [],
  };
}

export const firstSeedIdentity = (seeds: Seeds, name: string): Promise<SeedIdentity> =>
  deriveSeedIdentity(seeds, name, { version: seedVersion(seeds), generation: 0 });

/** The next generation, or generation 0 of a seed that is newer than the identity's. */
export function nextSeedIdentity(seeds: Seeds, before: Identity): Promise<SeedIdentity> {
  const version = seedVersion(seeds);
  const generation = before.origin?.version === version ? before.origin.generation + 1 : 0;
  return deriveSeedIdentity(seeds, before.name, { version, generation }, before);
}

/**
 * The newest identity whose address the name has `used`, with all earlier keys. Every generation was once the
 * name's address, so `used` bounds the search. The extra 8 allow for resolvers that emit no events.
 */
export async function findLatestSeedIdentity(
  seeds: Seeds,
  name: string,
  used: string[],
): Promise<SeedIdentity | undefined> {
  const addresses = new Set(used.map((address) => address.toLowerCase()));
  let identity: SeedIdentity | undefined;
  for (let version = 1; version <= seedVersion(seeds) && used.length > 0; version++) {
    const origins = Array.from({ length: used.length + 8 }, (_, generation) => ({ version, generation }));
    const newest = origins.findLastIndex((origin) =>
      addresses.has(privateKeyToAddress(privateKeyAt(seeds, name, origin)).toLowerCase()),
    );
    for (const origin of origins.slice(0, newest + 1))
      identity = await deriveSeedIdentity(seeds, name, origin, identity);
  }
  return identity;
}

/** The private keys of the identity's retired accounts, which may still hold gas. */
export function formerPrivateKeys(seeds: Seeds, { name, origin, formerAddresses }: Identity): Hex[] {
  if (!origin) return [];
  const origins = Array.from({ length: origin.version }, (_, index) =>
    formerAddresses.map((_address, generation) => ({ version: index + 1, generation })),
  );
  const privateKeys = origins.flat().map((at) => privateKeyAt(seeds, name, at));
  return privateKeys.filter((key) => formerAddresses.includes(privateKeyToAddress(key)));
}
