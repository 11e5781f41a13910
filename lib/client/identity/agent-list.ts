import { allIdentityKeys, type Identity } from "../agent";
import { identityHasKey, isImportedIdentity, mergeIdentities } from "./identities";

/**
 * The user's last action on a name, and its time. `identity` is set for an imported agent, and `removed`
 * holds the public keys of a removed agent. An entry with neither means that a removal was undone. A `retired`
 * agent is listed under its public key, so that a later agent of the same name does not replace it.
 */
export type AgentListEntry = { at: number; identity?: Identity; removed?: string[]; retired?: Identity };

/** A wallet's imported and removed agents, by name: the facts that its seed and the chain cannot supply. */
export type AgentList = Record<string, AgentListEntry>;

/** A keyring's agents. `removed` has removed agents' public keys, so that they are not found again on the chain. */
export type KeyringAgents = { identities: Identity[]; removed?: string[] };

export const toRemovalEntry = (identity: Identity): Omit<AgentListEntry, "at"> => ({
  removed: allIdentityKeys(identity).map(({ publicKey }) => publicKey),
});

/** Last write wins for each name, so any number of devices can merge their lists in any order. */
export function mergeAgentLists(...lists: AgentList[]): AgentList {
  const merged = new Map<string, AgentListEntry>();
  for (const [name, entry] of lists.flatMap((list) => Object.entries(list))) {
    const other = merged.get(name);
    const [earlier, later] = other && other.at > entry.at ? [entry, other] : [other, entry];
    const identity = later.identity && mergeIdentities(earlier?.identity, later.identity);
    merged.set(name, identity ? { ...later, identity } : later);
  }
  return Object.fromEntries(merged);
}

/** Adds the keyring's imported agents to the list, with any keys that they have rotated to. */
export function addKeyringToList(list: AgentList, { identities }: KeyringAgents): AgentList {
  const entries = identities.flatMap((identity): [string, AgentListEntry][] => {
    const entry = list[identity.name];
    if (entry?.identity) return [[identity.name, { ...entry, identity: combine(identity, entry.identity) }]];
    if (!isImportedIdentity(identity) || entry?.removed?.includes(identity.keys.publicKey)) return [];
    // Use the earliest possible time, so that a removal which this device has not yet seen still wins.
    return [[identity.name, { at: (entry?.at ?? 0) + 1, identity }]];
  });
  return { ...list, ...Object.fromEntries(entries) };
}

/** Adds the list's imported agents to the keyring, and drops its removed ones. */
export function applyAgentList<T extends KeyringAgents>(keyring: T, list: AgentList): T {
  const removed = Object.values(list).flatMap((entry) => entry.removed ?? []);
  const kept = keyring.identities.filter(({ keys }) => !removed.includes(keys.publicKey));
  const identities = new Map(kept.map((identity) => [identity.name, identity]));
  for (const [name, { identity }] of Object.entries(list))
    if (identity) identities.set(name, combine(identities.get(name), identity));
  return { ...keyring, identities: [...identities.values()], removed: removed[0] ? removed : undefined };
}

/** Agents rotate from imported keys to seed keys, so a seed key is newer unless `listed` already has it. */
function combine(held: Identity | undefined, listed: Identity): Identity {
  const isHeldLater = held?.origin && !identityHasKey(listed, held.keys.publicKey);
  return isHeldLater ? mergeIdentities(listed, held) : mergeIdentities(held, listed);
}
