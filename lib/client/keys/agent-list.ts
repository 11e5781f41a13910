import { allKeys, type Identity } from "../agent";
import { holdsKey, isImported, mergeIdentities } from "./identities";
import type { Keyring } from "./keyring";

/**
 * What the user last did about a name, and when. `identity` is an imported agent's, and `removed` are the public
 * keys of one that was removed. With neither, a removed agent has been taken back.
 */
export type AgentListEntry = { at: number; identity?: Identity; removed?: string[] };

/** What a wallet's seed and the chain cannot tell about its agents, by name. */
export type AgentList = Record<string, AgentListEntry>;

export const removalOf = (identity: Identity): Omit<AgentListEntry, "at"> => ({
  removed: allKeys(identity).map(({ publicKey }) => publicKey),
});

/** For each name the later entry wins, so any number of devices can merge their lists in any order. */
export function mergeLists(...lists: AgentList[]): AgentList {
  const merged = new Map<string, AgentListEntry>();
  for (const [name, entry] of lists.flatMap((list) => Object.entries(list))) {
    const other = merged.get(name);
    const [earlier, later] = other && other.at > entry.at ? [entry, other] : [other, entry];
    const identity = later.identity && mergeIdentities(earlier?.identity, later.identity);
    merged.set(name, identity ? { ...later, identity } : later);
  }
  return Object.fromEntries(merged);
}

/** The list with the keyring's imported agents, and with the keys that those have rotated to. */
export function withKeyring(list: AgentList, { identities }: Keyring): AgentList {
  const entries = identities.flatMap((identity): [string, AgentListEntry][] => {
    const entry = list[identity.name];
    if (entry?.identity) return [[identity.name, { ...entry, identity: combine(identity, entry.identity) }]];
    if (!isImported(identity) || entry?.removed?.includes(identity.keys.publicKey)) return [];
    // The earliest possible time, so that a removal which this device has yet to hear of wins.
    return [[identity.name, { at: (entry?.at ?? 0) + 1, identity }]];
  });
  return { ...list, ...Object.fromEntries(entries) };
}

/** The keyring with the list's imported agents, and without its removed ones. */
export function withAgentList(keyring: Keyring, list: AgentList): Keyring {
  const removed = Object.values(list).flatMap((entry) => entry.removed ?? []);
  const kept = keyring.identities.filter(({ keys }) => !removed.includes(keys.publicKey));
  const identities = new Map(kept.map((identity) => [identity.name, identity]));
  for (const [name, { identity }] of Object.entries(list))
    if (identity) identities.set(name, combine(identities.get(name), identity));
  return {
    ...keyring,
    identities: [...identities.values()],
    removed: removed.length > 0 ? removed : undefined,
  };
}

/** An agent moves from an imported key to one from the seed, so that is the later one unless the list says not. */
function combine(held: Identity | undefined, listed: Identity): Identity {
  const isHeldLater = held?.origin && !holdsKey(listed, held.keys.publicKey);
  return isHeldLater ? mergeIdentities(listed, held) : mergeIdentities(held, listed);
}
